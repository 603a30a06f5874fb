#pragma once

#include <cstdint>
#include <span>

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"

namespace relan::os {

class Watch;

// Interface to the system's readiness API, for EventLoop. Events are poll()'s bits, which equal epoll's.
class Poller : NonCopyable {
 public:
  struct Ready {
    Watch* watch = nullptr;
    uint32_t events = 0;
  };

  virtual ~Poller() = default;

  virtual void set(int fd, uint32_t events, Watch& watch, bool is_new) = 0;  // is_new: not yet watched
  virtual void remove(int fd) = 0;
  // The result is valid until the next wait.
  virtual std::span<Ready> wait(Time deadline, Time now) = 0;
};

}  // namespace relan::os
