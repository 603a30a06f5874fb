// Plumbing for the processes that relan forks and that set up the room's mounts.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace relan::launcher {

// Runs `body` in a child process, with all signals blocked. The child exits when `body` returns or throws.
// The caller must have one thread. Throws std::system_error.
pid_t fork_helper(const std::function<void()>& body);

// Closes all descriptors except standard input, output and error, and those in `kept`. Their owners must
// never be destroyed afterwards, so this suits only a child of fork_helper().
void close_descriptors_except(const std::vector<int>& kept);

// Mounts an empty tmpfs on a folder. Returns false if there is no such folder. Throws std::system_error.
bool cover_folder(const std::string& path);

// Throws std::system_error.
void create_file(const std::string& path, std::string_view text);

}  // namespace relan::launcher
