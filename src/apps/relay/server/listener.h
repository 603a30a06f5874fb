#pragma once

#include "apps/relay/server/drops.h"
#include "platform/os/event_loop.h"
#include "platform/os/socket.h"

namespace relan::server {

// A listening TCP socket that does not spin when the process runs out of descriptors.
class TcpListener {
 public:
  using Handler = std::function<void(os::Fd, const os::SocketAddress& peer)>;

  // Throws std::system_error if the address cannot be bound.
  TcpListener(os::EventLoop& loop, const os::SocketAddress& address, Drops& drops, Handler handler);

  // With the real port, where 0 was asked for.
  [[nodiscard]] const os::SocketAddress& address() const { return address_; }

  void close();
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return resume_at_; }

 private:
  void accept_some();
  bool refuse_one();

  os::EventLoop& loop_;
  Drops& drops_;
  Handler handler_;
  os::Fd socket_;
  os::Fd spare_;  // given up for a moment, to have a descriptor to refuse a newcomer with
  os::Watch watch_;
  os::SocketAddress address_;
  Time resume_at_ = kNever;
};

}  // namespace relan::server
