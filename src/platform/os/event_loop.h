#pragma once

#include <functional>
#include <memory>

#include "core/bytes/non_copyable.h"
#include "platform/os/fd.h"
#include "platform/os/poller.h"

namespace relan::os {

// The monotonic clock.
Time clock_now();

// Waits for descriptors. It has no timers: each part says its next deadline, and whoever runs the
// loop waits for the nearest. One thread at a time uses a loop and everything that is on it.
class EventLoop {
 public:
  // With epoll on Linux and select() on Windows, and for no other system.
  EventLoop();
  explicit EventLoop(std::unique_ptr<Poller> poller) : poller_(std::move(poller)) {}

  // Waits until something is ready or the deadline comes, and calls the handlers. It may return sooner.
  void wait(Time deadline);

  // When the last wait ended.
  [[nodiscard]] Time now() const { return now_; }

 private:
  friend class Watch;

  std::unique_ptr<Poller> poller_;
  Time now_ = clock_now();
  std::span<Poller::Ready> ready_;  // those whose handlers have yet to be called
};

// Keeps one descriptor in a loop. A handler may stop or destroy any watch, its own included, as
// long as it then touches nothing that it captured.
class Watch : NonCopyable {
 public:
  // Gets poll()'s event bits.
  using Handler = std::function<void(uint32_t)>;

  Watch(EventLoop& loop, Handler handler) : handler_(std::move(handler)), loop_(loop) {}
  ~Watch() { stop(); }

  // Starts watching, or changes what for. The descriptor must stay open until stop().
  void set(int fd, uint32_t events);
  void stop();

 private:
  friend class EventLoop;

  Handler handler_;
  EventLoop& loop_;
  int fd_ = -1;
  uint32_t events_ = 0;
};

}  // namespace relan::os
