#include "platform/link/native_network.h"

#include "core/room/udp_packets.h"
#include "platform/os/random.h"
#include "platform/os/socket.h"

namespace relan::link {
namespace {

class NativeUdpSocket final : public UdpSocket {
 public:
#ifdef _WIN32
  // Windows signals the socket again if more packets wait. That saves the read that would find none.
  static constexpr int kReadsPerWakeUp = 1;
#else
  static constexpr int kReadsPerWakeUp = 256;
#endif

  NativeUdpSocket(os::EventLoop& loop, os::Fd socket)
      : socket_(std::move(socket)),
        local_(os::SocketAddress::local_of(socket_.get())),
        watch_(loop, [this](uint32_t) { reads_left_ = kReadsPerWakeUp; }) {
    watch_.set(socket_.get(), POLLIN);
  }

  std::optional<Packet> receive() override {
    while (reads_left_ > 0) {
      --reads_left_;
      os::SocketAddress from;
      const ssize_t size = os::receive(socket_.get(), buffer_, 0, &from);
      if (size >= 0) return Packet{from.endpoint(), ByteView(buffer_).first(static_cast<size_t>(size))};
      // Windows also reports an ICMP error or an oversized packet here. Neither affects the next packet.
      if (os::last_error() == os::kWouldBlock) reads_left_ = 0;
    }
    return std::nullopt;
  }

  bool send(const IpEndpoint& to, ByteView packet) override {
    return os::send_to(socket_.get(), packet, os::SocketAddress(to, local_.family())) >= 0;
  }

  std::vector<IpEndpoint> local_addresses() override {
    std::vector<IpEndpoint> addresses;
    for (const os::SocketAddress& adapter : os::adapter_addresses()) {
      const IpEndpoint address{adapter.bytes(), local_.port()};
      if (address.is_unicast() && !address.is_loopback() && (address.ipv4() || local_.family() == AF_INET6))
        addresses.push_back(address);
    }
    // Only the first few are announced. A machine may have many IPv6 addresses, and many private addresses of
    // containers, so take the two versions in turn.
    std::vector<IpEndpoint> ordered;
    for (bool ipv4 = true; !addresses.empty(); ipv4 = !ipv4) {
      const auto next =
          std::ranges::find(addresses, ipv4, [](const auto& one) { return one.ipv4().has_value(); });
      if (next == addresses.end()) continue;
      ordered.push_back(*next);
      addresses.erase(next);
    }
    return ordered;
  }

 private:
  os::Fd socket_;
  os::SocketAddress local_;
  os::Watch watch_;
  int reads_left_ = 0;
  std::array<uint8_t, room::kMaxUdpPacket>
      buffer_{};  // a longer packet is cut, and then fails authentication
};

}  // namespace

os::Fd udp_socket_on_free_port() {
  os::Fd socket = os::udp_socket(os::SocketAddress(IpEndpoint(), AF_INET6));
  if (!socket) socket = os::udp_socket(os::SocketAddress(Endpoint()));  // IPv6 is turned off
  return socket;
}

std::unique_ptr<UdpSocket> open_native_udp(os::EventLoop& loop) {
  os::Fd socket = udp_socket_on_free_port();
  return socket ? std::make_unique<NativeUdpSocket>(loop, std::move(socket)) : nullptr;
}

Network native_network(os::EventLoop& loop, NativeOptions options, bool direct) {
  // A hosted invite has public and private addresses, and a proxy can reach only the public ones.
  const Dialer local = native_dialer(loop, {options.max_message});
  const auto dial = [local, other = native_dialer(loop, std::move(options))](const Url& url) {
    return bypasses_proxy(url, {}) ? local(url) : other(url);
  };
  return {dial, os::fill_random, [&loop] { return open_native_udp(loop); }, direct};
}

}  // namespace relan::link
