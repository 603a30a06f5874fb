// The IPC behind "relan status" on Linux. Each running "relan host" or "relan join" listens on a Unix socket,
// named after its pid, in a private folder of the user's, and answers each connection with one JSON object.
#pragma once

#include <filesystem>

#include "platform/os/event_loop.h"

namespace relan::launcher {

// The listening side. Does nothing if there is no private folder.
class StatusSocket : NonCopyable {
 public:
  StatusSocket(os::EventLoop& loop, pid_t pid, std::function<std::string()> report);
  ~StatusSocket();

 private:
  std::function<std::string()> report_;
  std::filesystem::path path_;
  os::Fd listener_;
  os::Watch watch_;
};

}  // namespace relan::launcher
