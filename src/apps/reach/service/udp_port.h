#pragma once

#include "platform/os/event_loop.h"
#include "platform/os/socket.h"

namespace relan::reach {

// A UDP socket on a free port, which remembers that it is readable until its owner reads it.
class UdpPort : NonCopyable {
 public:
  // Bounded so that a flood of packets does not delay the loop's other sockets.
  static constexpr int kReadsPerWakeUp = 256;

  // `socket` is from os::udp_socket(), and is valid.
  UdpPort(os::EventLoop& loop, os::Fd socket)
      : socket_(std::move(socket)),
        address_(os::SocketAddress::local_of(socket_.get())),
        watch_(loop, [this](uint32_t) { is_readable_ = true; }) {
    watch_.set(socket_.get(), POLLIN);
  }

  [[nodiscard]] const os::SocketAddress& address() const { return address_; }

  [[nodiscard]] bool send(const IpEndpoint& to, ByteView packet) const {
    return os::send_to(socket_.get(), packet, os::SocketAddress(to, address_.family())) >= 0;
  }

  // Calls `handle` with the source and the bytes of each waiting packet.
  template <typename Handle>
  void receive(Handle handle) {
    if (!std::exchange(is_readable_, false)) return;
    std::array<uint8_t, 2 * kKiB> buffer{};  // a longer packet is cut, and then fails to parse
    for (int i = 0; i < kReadsPerWakeUp; ++i) {
      os::SocketAddress from;
      const ssize_t size = os::receive(socket_.get(), buffer, 0, &from);
      // Windows also reports an ICMP error or an oversized packet here. Neither affects the next packet.
      if (size < 0 && os::last_error() == os::kWouldBlock) return;
      if (size >= 0) handle(from.endpoint(), ByteView(buffer).first(static_cast<size_t>(size)));
    }
  }

 private:
  os::Fd socket_;
  os::SocketAddress address_;
  os::Watch watch_;
  bool is_readable_ = false;
};

}  // namespace relan::reach
