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

  // Has the real port if port 0 was requested.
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
  os::Fd spare_;  // reserve descriptor for refuse_one()
  os::Watch watch_;
  os::SocketAddress address_;
  Time resume_at_ = kNever;  // when to accept again, after a pause for lack of descriptors
};

}  // namespace relan::server
