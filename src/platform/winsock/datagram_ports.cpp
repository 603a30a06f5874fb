// UDP, and ICMP echo.
#include <algorithm>
#include <list>

#include "core/winsock/icmp.h"
#include "platform/winsock/ports.h"

namespace relan::posix_winsock {
namespace {

using winsock::Error;
using winsock::Group;
using winsock::Packet;

std::optional<Packet> receive_from(Descriptor& socket, Bytes& scratch) {
  if (!socket.may(POLLIN)) return std::nullopt;
  sockaddr_in from{};
  socklen_t size = sizeof from;
  const ssize_t count =
      recvfrom(socket.get(), scratch.data(), scratch.size(), 0, reinterpret_cast<sockaddr*>(&from), &size);
  if (count >= 0)
    return Packet{{{ntohl(from.sin_addr.s_addr)}, ntohs(from.sin_port)},
                  Bytes(scratch.begin(), scratch.begin() + count)};
  socket.await(POLLIN);
  return std::nullopt;
}

// A full queue loses the datagram, as one further along would.
int send_to(int fd, Endpoint to, ByteView data, winsock::Drops& drops) {
  const os::SocketAddress address(to);
  if (sendto(fd, data.data(), data.size(), os::kSendFlags, address.get(), address.size()) >= 0) return 0;
  if (errno == EINVAL) return RELAN_WSAENETUNREACH;  // from loopback to another machine
  if (!os::try_again(errno) && errno != ENOBUFS) return to_winsock(errno);
  drops.add(winsock::Drop::kSocketOverflow);
  return 0;
}

void change_group(int fd, int change, Group group) {
  os::set_option(fd, IPPROTO_IP, change, ip_mreq{{htonl(group.address.value)}, {htonl(group.adapter.value)}});
}

// On Windows a socket that is bound to an adapter's address hears that adapter's broadcasts and its own
// groups. Elsewhere each of those takes a further socket, bound to that address.
class UdpPort final : public Port {
 public:
  // Windows takes any datagram, and macOS only what fits this.
  static constexpr int kSendBuffer = 256 * kKiB;
  static constexpr int kLeastReceiveBuffer = 256 * kKiB;

  UdpPort(PosixNetwork& network, os::Fd fd)
      : Port(network, winsock::Protocol::kUdp, endpoint_of(os::SocketAddress::local_of(fd.get()))) {
    os::set_option(fd.get(), SOL_SOCKET, SO_SNDBUF, kSendBuffer);
    add(local_.address, std::move(fd));
    for (const winsock::Adapter& adapter : network.adapters()) {
      if (adapter.address != local_.address || !adapter.broadcasts) continue;
      if (adapter.broadcast() != adapter.address) listen_at(adapter.broadcast());
      listen_at(kLimitedBroadcast);
    }
  }

  void share() override { allow_sharing(own()); }

  void configure(const winsock::PortOptions& options) override {
    os::set_option(own(), SOL_SOCKET, SO_RCVBUF, std::max(options.receive_buffer, kLeastReceiveBuffer));
    os::set_option(own(), IPPROTO_IP, IP_TTL, options.ttl);
    os::set_option(own(), IPPROTO_IP, IP_MULTICAST_TTL, static_cast<uint8_t>(options.multicast_ttl));
    os::set_option(own(), IPPROTO_IP, IP_MULTICAST_LOOP, static_cast<uint8_t>(options.multicast_loop));
    os::set_option(own(), IPPROTO_IP, IP_MULTICAST_IF,
                   in_addr{htonl(or_lan(options.multicast_adapter).value)});
    std::vector<Group> groups = options.groups;
    for (Group& group : groups) group.adapter = or_lan(group.adapter);
    for (const Group group : groups_) {
      if (std::ranges::count(groups, group) == 0)
        change_group(socket_for(group.address), IP_DROP_MEMBERSHIP, group);
    }
    for (const Group group : groups) {
      if (std::ranges::count(groups_, group) == 0)
        change_group(socket_for(group.address), IP_ADD_MEMBERSHIP, group);
    }
    groups_ = std::move(groups);
    ears_.remove_if([&](const Ear& ear) {
      return ear.address.is_multicast() && std::ranges::count(groups_, ear.address, &Group::address) == 0;
    });
  }

  // Only Windows sends 255.255.255.255 out of every adapter.
  int send(Endpoint to, ByteView data, uint8_t /*ipx_type*/) override {
    if (to.address != kLimitedBroadcast) return send_to(own(), to, data, network_.drops);
    bool sent = false;
    std::vector<Ipv4> subnets;
    for (const winsock::Adapter& adapter : network_.adapters()) {
      const bool ours = local_.address == kAnyAddress || local_.address == adapter.address;
      if (!ours || !adapter.broadcasts || std::ranges::count(subnets, adapter.broadcast()) > 0) continue;
      subnets.push_back(adapter.broadcast());
      sent = send_to(own(), {adapter.broadcast(), to.port}, data, network_.drops) == 0 || sent;
    }
    // With no LAN, the game still finds itself.
    if (sent || send_to(own(), {ipv4(127, 255, 255, 255), to.port}, data, network_.drops) == 0) return 0;
    return send_to(own(), {kLoopback, to.port}, data, network_.drops);
  }

  // The sockets take turns at being first.
  std::optional<Packet> receive() override {
    for (size_t left = ears_.size(); left > 0; --left) {
      ears_.splice(ears_.end(), ears_, ears_.begin());
      if (auto packet = receive_from(ears_.back().socket, network_.scratch)) return packet;
    }
    return std::nullopt;
  }

 private:
  struct Ear {
    Ear(Ipv4 bound, os::EventLoop& loop, os::Fd fd) : address(bound), socket(loop, std::move(fd)) {}

    Ipv4 address;
    Descriptor socket;
  };

  // Negative if there is none.
  [[nodiscard]] int find(Ipv4 address) const {
    const auto ear = std::ranges::find(ears_, address, &Ear::address);
    return ear == ears_.end() ? -1 : ear->socket.get();
  }

  [[nodiscard]] int own() const { return find(local_.address); }

  void add(Ipv4 address, os::Fd fd) {
#ifdef IP_MULTICAST_ALL
    os::set_option(fd.get(), IPPROTO_IP, IP_MULTICAST_ALL, 0);
#endif
    ears_.emplace_back(address, network_.loop, std::move(fd));
  }

  void listen_at(Ipv4 address) {
    if (os::Fd fd = bind_socket(SOCK_DGRAM, {address, local_.port}, true)) add(address, std::move(fd));
  }

  int socket_for(Ipv4 group) {
    if (local_.address == kAnyAddress) return own();
    if (find(group) < 0) listen_at(group);
    return find(group);
  }

  // Left to itself the system would need a default route, which a LAN party may not have.
  Ipv4 or_lan(Ipv4 adapter) {
    if (adapter != kAnyAddress) return adapter;
    return local_.address != kAnyAddress ? local_.address : network_.source_for(kLimitedBroadcast).value;
  }

  std::list<Ear> ears_;
  std::vector<Group> groups_;
};

class EchoPort final : public winsock::Port {
 public:
  EchoPort(PosixNetwork& network, os::Fd fd, Endpoint local, bool rewrites_id)
      : network_(network), socket_(network.loop, std::move(fd)), local_(local), rewrites_id_(rewrites_id) {}

  [[nodiscard]] Endpoint local() const override { return local_; }
  void configure(const winsock::PortOptions& options) override {
    os::set_option(socket_.get(), IPPROTO_IP, IP_TTL, options.ttl);
  }

  int send(Endpoint to, ByteView data, uint8_t /*ipx_type*/) override {
    std::copy_n(data.begin(), id_.size(), id_.begin());
    return send_to(socket_.get(), {to.address}, winsock::echo_request(data), network_.drops);
  }

  std::optional<Packet> receive() override {
    while (const auto packet = receive_from(socket_, network_.scratch)) {
      const auto body = winsock::echo_reply_body(packet->data);
      if (!body) continue;
      Packet reply{{packet->from.address}, Bytes(body->begin(), body->end())};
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

OpenedPort open_udp_port(PosixNetwork& network, Endpoint local, bool share) {
  os::Fd fd = bind_socket(SOCK_DGRAM, local, share);
  if (!fd) return Error{to_winsock(errno)};
  return {std::make_unique<UdpPort>(network, std::move(fd))};
}

// A ping socket needs no privilege where the system allows it at all. Linux gives its requests an id of its
// own.
OpenedPort open_echo_port(PosixNetwork& network, Endpoint local) {
  os::Fd fd = os::make_socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
#ifdef __linux__
  const bool rewrites_id = static_cast<bool>(fd);
#else
  const bool rewrites_id = false;
#endif
  if (!fd) fd = os::make_socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);
  if (!fd) return Error{to_winsock(errno)};
  return {std::make_unique<EchoPort>(network, std::move(fd), local, rewrites_id)};
}

}  // namespace relan::posix_winsock
