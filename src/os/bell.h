#pragma once

#include <array>

#include "os/fd.h"

namespace relan::os {

// A descriptor that is readable from ring() until silence(). Any thread may ring it.
class Bell {
 public:
  Bell() {
    std::array<int, 2> ends{};
    check(pipe(ends.data()), "make a pipe");
    reader_.reset(ends[0]);
    writer_.reset(ends[1]);
    for (const int end : ends) make_private_and_nonblocking(end);
  }

  [[nodiscard]] int fd() const { return reader_.get(); }

  // A full pipe is readable too.
  void ring() const { [[maybe_unused]] const ssize_t written = write(writer_.get(), "", 1); }

  void silence() const {
    std::array<char, 256> rings{};
    while (read(reader_.get(), rings.data(), rings.size()) == std::ssize(rings)) {
    }
  }

 private:
  Fd reader_;
  Fd writer_;
};

}  // namespace relan::os
