#pragma once

#include "os/fd.h"

namespace relan::os {

// A descriptor that is readable from ring() until silence(). Any thread, or a signal's handler, may ring it.
class Bell {
 public:
  Bell();

  [[nodiscard]] int fd() const { return reader_.get(); }

  void ring() const;
  void silence() const;

 private:
  Fd reader_;
  Fd writer_;
};

}  // namespace relan::os
