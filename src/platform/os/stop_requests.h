#pragma once

#include <atomic>
#include <csignal>

#include "platform/os/event_loop.h"
#include "platform/os/waker.h"

namespace relan::os {

// Ctrl-C and SIGTERM, which end a wait of the loop rather than the program. There is one in a program.
class StopRequests {
 public:
  explicit StopRequests(EventLoop& loop) : watch_(loop, [](uint32_t) { bell_->silence(); }) {
    if (bell_ == nullptr) bell_ = new Waker;  // it is never freed, since a signal may come at any time
    watch_.set(bell_->fd(), POLLIN);
    for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, handle));
  }

  static bool take() { return asked_.exchange(false); }
  // Ends the wait from another thread, and asks for nothing.
  static void wake() { bell_->ring(); }

 private:
  // Windows forgets a handler once it has run.
  static void handle(int number) {
    static_cast<void>(std::signal(number, handle));
    asked_ = true;
    wake();  // NOLINT(bugprone-signal-handler): it writes one byte
  }

  static inline const Waker* bell_ = nullptr;
  static inline std::atomic<bool> asked_ = false;
  Watch watch_;
};

}  // namespace relan::os
