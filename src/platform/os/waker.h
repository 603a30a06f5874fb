#pragma once

#include "platform/os/fd.h"

namespace relan::os {

// Wakes an event loop: fd() is readable from wake() until reset(). wake() is thread- and signal-safe.
class Waker {
 public:
  Waker();

  [[nodiscard]] int fd() const { return reader_.get(); }

  void wake() const;
  void reset() const;

 private:
  Fd reader_;
  Fd writer_;  // unused on Windows, where reader_ sends to itself
};

}  // namespace relan::os
