#pragma once

#include "platform/os/fd.h"

namespace relan::os {

// Wakes an event loop: fd() is readable from ring() until silence(). ring() is thread- and signal-safe.
class Waker {
 public:
  Waker();

  [[nodiscard]] int fd() const { return reader_.get(); }

  void ring() const;
  void silence() const;

 private:
  Fd reader_;
  Fd writer_;
};

}  // namespace relan::os
