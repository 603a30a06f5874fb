// How "relan status" finds and asks the user's running rooms: each listens on a socket in a folder of the
// user's, and answers a connection with one JSON object.
#pragma once

#include <filesystem>

#include "core/bytes/non_copyable.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Without a folder that is the user's alone, it does nothing.
class StatusSocket : NonCopyable {
 public:
  StatusSocket(os::EventLoop& loop, std::function<std::string()> report);
  ~StatusSocket();

 private:
  std::function<std::string()> report_;
  std::filesystem::path path_;
  os::Fd listener_;
  os::Watch watch_;
};

struct StatusAnswer {
  std::string process;  // its id
  std::string json;     // empty if it is stopped
};

// It removes the sockets of those that were killed.
std::vector<StatusAnswer> ask_running_rooms();

}  // namespace relan::launcher
