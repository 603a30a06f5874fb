// The IPC behind "relan status" on Linux. Each running "relan host" or "relan join" listens on a private
// socket with no suffix, and answers each connection with one JSON object.
#pragma once

#include "apps/launcher/linux/private_socket.h"

namespace relan::launcher {

// The listening side.
class StatusSocket {
 public:
  StatusSocket(os::EventLoop& loop, pid_t pid, std::function<std::string()> report);

 private:
  PrivateListener listener_;
};

}  // namespace relan::launcher
