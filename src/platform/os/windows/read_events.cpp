#include "platform/os/windows/read_events.h"

#include <algorithm>
#include <vector>

namespace relan::os {

int ReadEvents::wait(std::span<pollfd> fds, int timeout_ms) {
  constexpr int kMaxWaitMs = 20;
  const auto rotated = [&](size_t index) -> pollfd& { return fds[(index + turn_) % fds.size()]; };
  ++turn_;
  std::vector<HANDLE> events;
  for (size_t i = 0; i < fds.size(); ++i) {
    events.push_back(rotated(i).events == POLLIN ? event_of(rotated(i).fd) : nullptr);
    if (events.back() == nullptr) return 0;
  }
  const DWORD woken = WaitForMultipleObjects(static_cast<DWORD>(events.size()), events.data(), FALSE,
                                             static_cast<DWORD>(std::min(timeout_ms, kMaxWaitMs)));
  if (woken >= events.size() || events.size() > MAXIMUM_WAIT_OBJECTS) return 0;
  rotated(woken).revents = POLLIN;
  return 1;
}

HANDLE ReadEvents::event_of(SOCKET socket) {
  Handle& event = events_[socket];
  if (event) return event.get();
  event.reset(CreateEventW(nullptr, FALSE, FALSE, nullptr));
  if (event && WSAEventSelect(socket, event.get(), FD_READ | FD_CLOSE) != 0) event.reset();
  return event.get();
}

}  // namespace relan::os
