// Implements winsock::BoundEndpoint for UDP and ICMP echo on POSIX sockets.
#include <algorithm>
#include <list>

#include "core/winsock/icmp.h"
#include "platform/winsock/posix/endpoints.h"

namespace relan::os_winsock {
namespace {

using winsock::MulticastGroup;
using winsock::ReceivedDatagram;
using winsock::WsaError;

void change_group(int fd, int change, MulticastGroup group) {
  os::set_option(fd, IPPROTO_IP, change, ip_mreq{{htonl(group.address.value)}, {htonl(group.adapter.value)}});
}

// On Windows, a socket bound to an adapter's address also receives that adapter's broadcasts and the
// multicast groups it has joined. POSIX needs an extra socket bound to each of those addresses.
class UdpEndpoint final : public PosixEndpoint {
 public:
  // Windows sends a datagram of any size; macOS only one that fits the send buffer.
  static constexpr int kSendBuffer = 256 * kKiB;
  static constexpr int kMinReceiveBuffer = 256 * kKiB;

  UdpEndpoint(PosixNetwork& network, os::Fd fd)
      : PosixEndpoint(network, winsock::Protocol::kUdp, endpoint_of(os::SocketAddress::local_of(fd.get()))) {
    os::set_option(fd.get(), SOL_SOCKET, SO_SNDBUF, kSendBuffer);
    add(local_.address, std::move(fd));
    for (const winsock::AdapterInfo& adapter : network.adapters()) {
      if (adapter.address != local_.address || !adapter.broadcasts) continue;
      if (adapter.broadcast() != adapter.address) listen_at(adapter.broadcast());
      listen_at(kLimitedBroadcast);
    }
  }

  void share() override { allow_sharing(primary()); }

  void configure(const winsock::EndpointOptions& options) override {
    os::set_option(primary(), SOL_SOCKET, SO_RCVBUF, std::max(options.receive_buffer, kMinReceiveBuffer));
    os::set_option(primary(), IPPROTO_IP, IP_TTL, options.ttl);
    os::set_option(primary(), IPPROTO_IP, IP_MULTICAST_TTL, static_cast<uint8_t>(options.multicast_ttl));
    os::set_option(primary(), IPPROTO_IP, IP_MULTICAST_LOOP, static_cast<uint8_t>(options.multicast_loop));
    os::set_option(primary(), IPPROTO_IP, IP_MULTICAST_IF,
                   in_addr{htonl(multicast_adapter(options.multicast_adapter).value)});
    std::vector<MulticastGroup> groups = options.groups;
    for (MulticastGroup& group : groups) group.adapter = multicast_adapter(group.adapter);
    for (const MulticastGroup group : groups_) {
      if (std::ranges::count(groups, group) == 0)
        change_group(socket_for(group.address), IP_DROP_MEMBERSHIP, group);
    }
    for (const MulticastGroup group : groups) {
      if (std::ranges::count(groups_, group) == 0)
        change_group(socket_for(group.address), IP_ADD_MEMBERSHIP, group);
    }
    groups_ = std::move(groups);
    sockets_.remove_if([&](const BoundSocket& bound) {
      return bound.address.is_multicast() &&
             std::ranges::count(groups_, bound.address, &MulticastGroup::address) == 0;
    });
  }

  // Emulates Windows, which sends to 255.255.255.255 on every adapter.
  int send(Endpoint to, ByteView data, uint8_t /*ipx_type*/) override {
    if (to.address != kLimitedBroadcast) return send_to(primary(), to, data, network_.drops);
    bool sent = false;
    std::vector<Ipv4> subnets;
    for (const winsock::AdapterInfo& adapter : network_.adapters()) {
      const bool matches = local_.address == kAnyAddress || local_.address == adapter.address;
      if (!matches || !adapter.broadcasts || std::ranges::count(subnets, adapter.broadcast()) > 0) continue;
      subnets.push_back(adapter.broadcast());
      sent = send_to(primary(), {adapter.broadcast(), to.port}, data, network_.drops) == 0 || sent;
    }
    // With no LAN, fall back to loopback so that the game still discovers itself.
    if (sent || send_to(primary(), {ipv4(127, 255, 255, 255), to.port}, data, network_.drops) == 0) return 0;
    return send_to(primary(), {kLoopback, to.port}, data, network_.drops);
  }

  // Polls the sockets round-robin.
  std::optional<ReceivedDatagram> receive() override {
    for (size_t left = sockets_.size(); left > 0; --left) {
      sockets_.splice(sockets_.end(), sockets_, sockets_.begin());
      if (auto packet = receive_from(sockets_.back().socket, network_.scratch)) return packet;
    }
    return std::nullopt;
  }

 private:
  struct BoundSocket {
    BoundSocket(Ipv4 bound, os::EventLoop& loop, os::Fd fd) : address(bound), socket(loop, std::move(fd)) {}

    Ipv4 address;
    Descriptor socket;
  };

  // Returns the descriptor bound to `address`, or -1.
  [[nodiscard]] int find(Ipv4 address) const {
    const auto bound = std::ranges::find(sockets_, address, &BoundSocket::address);
    return bound == sockets_.end() ? -1 : bound->socket.get();
  }

  [[nodiscard]] int primary() const { return find(local_.address); }

  void add(Ipv4 address, os::Fd fd) {
#ifdef IP_MULTICAST_ALL
    os::set_option(fd.get(), IPPROTO_IP, IP_MULTICAST_ALL, 0);
#endif
    sockets_.emplace_back(address, network_.loop, std::move(fd));
  }

  void listen_at(Ipv4 address) {
    if (os::Fd fd = bind_socket(SOCK_DGRAM, {address, local_.port}, /*share=*/true))
      add(address, std::move(fd));
  }

  int socket_for(Ipv4 group) {
    if (local_.address == kAnyAddress) return primary();
    if (find(group) < 0) listen_at(group);
    return find(group);
  }

  // Picks a multicast adapter if none is set. The kernel's own choice needs a default route; a LAN may lack
  // it.
  Ipv4 multicast_adapter(Ipv4 adapter) {
    if (adapter != kAnyAddress) return adapter;
    return local_.address != kAnyAddress ? local_.address : network_.source_for(kLimitedBroadcast).value;
  }

  std::list<BoundSocket> sockets_;
  std::vector<MulticastGroup> groups_;
};

class EchoEndpoint final : public winsock::BoundEndpoint {
 public:
  EchoEndpoint(PosixNetwork& network, os::Fd fd, Endpoint local, bool rewrites_id)
      : network_(network), socket_(network.loop, std::move(fd)), local_(local), rewrites_id_(rewrites_id) {}

  [[nodiscard]] Endpoint local() const override { return local_; }
  void configure(const winsock::EndpointOptions& options) override {
    os::set_option(socket_.get(), IPPROTO_IP, IP_TTL, options.ttl);
  }

  int send(Endpoint to, ByteView data, uint8_t /*ipx_type*/) override {
    std::copy_n(data.begin(), id_.size(), id_.begin());
    return send_to(socket_.get(), {to.address}, winsock::echo_request(data), network_.drops);
  }

  std::optional<ReceivedDatagram> receive() override {
    while (const auto packet = receive_from(socket_, network_.scratch)) {
      const auto body = winsock::echo_reply_body(packet->data);
      if (!body) continue;
      ReceivedDatagram reply{{packet->from.address}, Bytes(body->begin(), body->end())};
      if (rewrites_id_) std::ranges::copy(id_, reply.data.begin());
      return reply;
    }
    return std::nullopt;
  }

 private:
  PosixNetwork& network_;
  Descriptor socket_;
  Endpoint local_;
  bool rewrites_id_;
  std::array<uint8_t, 2> id_{};  // of the last request
};

}  // namespace

EndpointPtr make_udp_endpoint(PosixNetwork& network, os::Fd fd) {
  return std::make_unique<UdpEndpoint>(network, std::move(fd));
}

// Prefers an unprivileged ping socket to a raw socket. Linux replaces the echo id on a ping socket.
winsock::Result<EndpointPtr> open_echo_endpoint(PosixNetwork& network, Endpoint local) {
  os::Fd fd = os::make_socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
#ifdef __linux__
  const bool rewrites_id = static_cast<bool>(fd);
#else
  const bool rewrites_id = false;
#endif
  if (!fd) fd = os::make_socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);
  if (!fd) return WsaError{to_winsock(errno)};
  return {std::make_unique<EchoEndpoint>(network, std::move(fd), local, rewrites_id)};
}

}  // namespace relan::os_winsock
