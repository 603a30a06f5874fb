#include "platform/os/event_loop.h"

#include <chrono>

namespace relan::os {

Time clock_now() {
  return Time(std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch()));
}

void EventLoop::wait(Time deadline) {
  ready_ = poller_->wait(deadline, now_);
  now_ = clock_now();
  while (!ready_.empty()) {
    const Poller::Ready ready = ready_.front();
    ready_ = ready_.subspan(1);
    if (ready.watch != nullptr) ready.watch->handler_(ready.events);
  }
}

void Watch::set(int fd, uint32_t events) {
  if (fd == fd_ && events == events_) return;
  if (fd != fd_) stop();
  loop_.poller_->set(fd, events, *this, fd_ < 0);
  fd_ = fd;
  events_ = events;
}

void Watch::stop() {
  if (fd_ < 0) return;
  loop_.poller_->remove(std::exchange(fd_, -1));
  for (Poller::Ready& ready : loop_.ready_) {
    if (ready.watch == this) ready.watch = nullptr;
  }
}

}  // namespace relan::os
