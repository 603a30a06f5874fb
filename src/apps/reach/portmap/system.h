// What the port mapper needs from the operating system, beyond platform/os.
#pragma once

#include <functional>
#include <optional>
#include <thread>

#include "core/bytes/address.h"

namespace relan::portmap {

// Returns the next hop of the preferred IPv4 default route. Sends nothing.
std::optional<Ipv4> default_gateway();

// Starts a thread that receives no signals. A write to a closed connection then fails without SIGPIPE.
std::thread start_thread(std::function<void()> body);

// Has `action` run before Windows ends the process for a closed console, Ctrl-Break or a logoff. On Linux,
// the commands handle the signals instead.
void before_console_closes(const std::function<void()>& action);

// As socket(), but a child process does not inherit the result.
int blocking_socket(int family, int type, int protocol);

}  // namespace relan::portmap
