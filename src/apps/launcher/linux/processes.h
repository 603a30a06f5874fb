// Finding programs, and the processes that they became.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "apps/launcher/common/error.h"

namespace relan::launcher {

// The path that execvp() would run. Throws Error if there is none.
std::string find_program(const std::string& name);

// As execvp(), except that only a text file is taken for a shell script. Returns only on failure.
void run_program(std::string path, std::vector<std::string> command);

// Replaces the name and the command line that ps, killall and pkill see.
void retitle(const char* title);

// For an errno of execvp().
Error cannot_run(const std::string& name, int error);

bool is_stopped(pid_t process);

std::vector<pid_t> all_processes();

// The caller's children, their children, and so on.
std::vector<pid_t> descendants();

// Kills the caller's descendants, but for those in `spared`, until none is left. The caller must be a
// subreaper.
void kill_descendants(const std::vector<pid_t>& spared = {});

// So that a pipe ends when the game closes it.
void let_go_of_input_and_output();

}  // namespace relan::launcher
