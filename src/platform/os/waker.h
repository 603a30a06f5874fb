#pragma once

#include "platform/os/fd.h"

namespace relan::os {

// A descriptor that is readable from ring() until silence(). Any thread, or a signal's handler, may ring it.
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
