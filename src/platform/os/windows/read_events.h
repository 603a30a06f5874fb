#pragma once

#include <map>
#include <span>

#include "platform/os/win32.h"

namespace relan::os {

// Waits for sockets to be readable through events, which under Wine takes a fifth of the calls that select()
// does. An event can be missed, as when data and a close come together. So it waits only briefly, and
// select() has the last word.
class ReadEvents {
 public:
  // As poll(), but a socket that it gives may have nothing to read. Zero also if it cannot tell.
  int wait(std::span<pollfd> fds, int timeout_ms);
  // Before the socket is closed.
  void forget(SOCKET socket) { events_.erase(socket); }

 private:
  HANDLE event_of(SOCKET socket);

  std::map<SOCKET, Handle> events_;
  size_t turn_ = 0;  // Windows tells of the first event alone, so each socket comes first in its turn
};

}  // namespace relan::os
