#pragma once

#include <map>
#include <span>

#include "platform/os/win32.h"

namespace relan::os {

// Waits for readable sockets with WSAEventSelect(). Under Wine, that needs a fifth as many calls as select().
// An event can be missed, as when data and a close arrive together. So the wait is short, and the caller
// falls back to select().
class ReadEvents {
 public:
  // Like poll(), but readiness may be spurious. Returns zero on a timeout, or if it cannot wait for `fds`.
  int wait(std::span<pollfd> fds, int timeout_ms);
  // Call before closing the socket.
  void forget(SOCKET socket) { events_.erase(socket); }

 private:
  HANDLE event_of(SOCKET socket);

  std::map<SOCKET, Handle> events_;
  size_t turn_ = 0;  // rotates the sockets, because Windows reports only the first signalled event
};

}  // namespace relan::os
