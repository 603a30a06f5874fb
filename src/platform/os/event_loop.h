#pragma once

#include <functional>
#include <memory>

#include "core/bytes/non_copyable.h"
#include "platform/os/fd.h"
#include "platform/os/poller.h"

namespace relan::os {

// Reads the monotonic clock.
Time clock_now();

// Dispatches readiness events for descriptors. There are no timers: each component reports its next deadline,
// and the caller passes the earliest to wait(). A loop and its watches are not thread-safe.
class EventLoop {
 public:
  // Uses epoll on Linux and select() on Windows. Not defined on other systems.
  EventLoop();
  explicit EventLoop(std::unique_ptr<Poller> poller) : poller_(std::move(poller)) {}

  // Waits for an event or the deadline, and calls the handlers. May return early.
  void wait(Time deadline);

  // When the last wait ended.
  [[nodiscard]] Time now() const { return now_; }

 private:
  friend class Watch;

  std::unique_ptr<Poller> poller_;
  Time now_ = clock_now();
  std::span<Poller::Ready> ready_;  // events not yet dispatched
};

// Registers one descriptor with a loop. A handler may stop or destroy any watch, including its own, provided
// that the handler does not use its captures afterwards.
class Watch : NonCopyable {
 public:
  // The argument is poll()'s event bits.
  using Handler = std::function<void(uint32_t)>;

  Watch(EventLoop& loop, Handler handler) : handler_(std::move(handler)), loop_(loop) {}
  ~Watch() { stop(); }

  // Starts watching, or changes the event mask. The descriptor must stay open until stop().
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
