// The asking side of the IPC behind "relan status". Each running "relan host" or "relan join" answers a
// connection with one JSON object. linux/status_socket.cpp and windows/user_pipe.cpp implement both sides.
#pragma once

#include <string>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan::launcher {

// A report must fit in one message. That of a full room has at most 180 KiB, without the members' programs.
inline constexpr size_t kMaxStatusReport = 200 * kKiB;
inline constexpr int kStatusTimeoutMs = 2000;

struct StatusAnswer {
  std::string process;  // the pid
  std::string json;     // empty if the process did not answer, as when it is stopped
};

// Queries each of this user's running rooms. The answers are in no particular order.
std::vector<StatusAnswer> ask_running_rooms();

}  // namespace relan::launcher
