#pragma once

#include <system_error>
#include <utility>

#include "platform/os/system.h"

namespace relan::os {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    if (this != &other) reset(std::exchange(other.fd_, -1));
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  void reset(int fd = -1) {
    if (fd_ >= 0) close_descriptor(fd_);
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

// Returns a system call's result, or throws std::system_error("cannot <action>") if the result is negative.
template <typename Result>
Result check(Result result, const char* action) {
  if (result < 0)
    throw std::system_error(last_error(), std::system_category(), std::string("cannot ") + action);
  return result;
}

}  // namespace relan::os
