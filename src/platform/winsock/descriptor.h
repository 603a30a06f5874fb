#pragma once

#include "platform/os/event_loop.h"
#include "platform/os/socket.h"

namespace relan::os_winsock {

inline Endpoint endpoint_of(const os::SocketAddress& address) {
  return {address.ipv4().value_or(kAnyAddress), address.port()};
}

// A socket that is watched only for the operations that last returned EAGAIN. A socket that the game ignores
// therefore causes no wake-ups, and polling an idle socket costs no system call.
class Descriptor {
 public:
  Descriptor(os::EventLoop& loop, os::Fd fd)
      : fd_(std::move(fd)), watch_(loop, [this](uint32_t events) { handle(events); }) {}

  [[nodiscard]] int get() const { return fd_.get(); }
  [[nodiscard]] bool may_be_ready(uint32_t event) const { return (awaited_ & event) == 0; }

  void await(uint32_t event) {  // call after EAGAIN, with POLLIN or POLLOUT
    awaited_ |= event;
    watch_.set(get(), awaited_);
  }

 private:
  void handle(uint32_t events) {
    awaited_ &= (events & (POLLERR | POLLHUP)) != 0 ? 0 : ~events;
    if (awaited_ == 0) return watch_.stop();
    watch_.set(get(), awaited_);
  }

  os::Fd fd_;
  os::Watch watch_;
  uint32_t awaited_ = 0;
};

}  // namespace relan::os_winsock
