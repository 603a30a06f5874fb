#pragma once

#include <atomic>
#include <csignal>

#include "platform/os/event_loop.h"
#include "platform/os/waker.h"

namespace relan::os {

// Makes SIGINT, SIGTERM and SIGHUP interrupt the loop's wait() instead of ending the process. One instance at
// a time.
class StopRequests {
 public:
  explicit StopRequests(EventLoop& loop) : watch_(loop, [](uint32_t) { waker_->reset(); }) {
    if (waker_ == nullptr) waker_ = new Waker;  // never freed, because a signal may arrive at any time
    watch_.set(waker_->fd(), POLLIN);
    for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, handle));
#ifdef SIGHUP
    if (std::signal(SIGHUP, handle) == SIG_IGN)
      static_cast<void>(std::signal(SIGHUP, SIG_IGN));  // under nohup
#endif
  }

  static bool take() { return requested_.exchange(false); }  // whether a signal came since the last call
  // Interrupts wait() from another thread without requesting a stop.
  static void wake() { waker_->wake(); }

 private:
  // Reinstalls itself, because Windows resets a signal's handler on delivery.
  static void handle(int number) {
    static_cast<void>(std::signal(number, handle));
    requested_ = true;
    wake();  // NOLINT(bugprone-signal-handler): it writes one byte
  }

  static inline const Waker* waker_ = nullptr;
  static inline std::atomic<bool> requested_ = false;
  Watch watch_;
};

}  // namespace relan::os
