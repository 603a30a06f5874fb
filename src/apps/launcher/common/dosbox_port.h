#pragma once

#include "apps/dosbox/packets.h"
#include "platform/os/socket.h"

namespace relan::launcher {

// A UDP port on loopback, through which one DOSBox uses this member's own IPX address. Unlike a client of
// "relan ipx", that DOSBox is no further member, and so follows the room wherever the room moves. The port
// belongs to the first of the user's own programs that registers.
class DosboxPort {
 public:
  DosboxPort();  // throws std::system_error

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] uint16_t port() const { return os::SocketAddress::local_of(fd()).port(); }

  // Call when fd() is readable.
  void read(lan::LanStack& stack, Counters<dosbox::Drop>& drops, Time now);
  // Pass every frame that the stack has handled.
  void handle_frame(room::Index from, const lan::Frame& frame, Counters<dosbox::Drop>& drops);

 private:
  os::Fd socket_;
  std::optional<os::SocketAddress> client_;
  Ipv4 node_;  // as given to the client
  Bytes buffer_ = Bytes(UINT16_MAX);
};

}  // namespace relan::launcher
