// The IPC behind "relan status" on Windows. Each relan.exe that is in a room listens on a named pipe, named
// after its user and its pid. Only that user can open the pipe, and only from this machine.
#pragma once

#include <functional>
#include <thread>

#include "core/bytes/non_copyable.h"
#include "platform/os/win32.h"

namespace relan::launcher {

// The listening side. Does nothing if the pipe cannot be made.
class StatusPipe : NonCopyable {
 public:
  // `report` is called on the pipe's own thread. If `report` returns nothing, the client is told nothing.
  explicit StatusPipe(std::function<std::string()> report);
  ~StatusPipe();  // waits for a running call of `report`

 private:
  void serve(os::Handle pipe);

  std::function<std::string()> report_;
  os::Handle stop_;  // an event
  std::thread thread_;
};

}  // namespace relan::launcher
