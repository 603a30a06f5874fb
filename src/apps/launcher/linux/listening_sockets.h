// Finds out who listens in the caller's network namespace. These functions read /proc, because a trial
// connection would disturb the server, or start it.
#pragma once

#include <cstdint>
#include <string>

namespace relan::launcher {

// Whether a TCP connection to this port of 127.0.0.1 would find a listener.
bool machine_listens_on(uint16_t port);

// `name` is a path, or "@" and an abstract name.
bool machine_has_unix_socket(const std::string& name);

}  // namespace relan::launcher
