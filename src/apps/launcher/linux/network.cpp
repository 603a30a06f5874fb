#include "apps/launcher/linux/network.h"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>

#include <thread>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/packet.h"
#include "core/lan/addresses.h"

namespace relan::launcher {
namespace {

constexpr const char* kGameDevice = "eth0";
constexpr const char* kProxyDevice = "lan0";
constexpr int kLoopbackDevice = 1;
// If both ends of a veth pair have the same index, the kernel takes up to a second to report carrier.
constexpr int kProxyIndex = 1000;
// Packets routed through this gateway vanish: lan0 has no ARP, so they get lan0's MAC, which eth0 ignores.
constexpr Ipv4 kBlackHoleGateway = ipv4(192, 0, 2, 1);

// The kernel caps these at net.core.rmem_max and wmem_max, and doubles them.
constexpr int kPacketBuffer = 2 * kMiB;
constexpr int kStreamBuffer = 128 * kKiB;
// TCP to the game uses jumbo frames. Segments of 64 KiB (the veth's MTU) would stall a game with a small
// receive buffer. The game may send such segments, which saves work because its adapter has no segmentation
// offload.
constexpr uint32_t kMtuToGame = 9000;
constexpr uint32_t kMssFromGame = 63 * kKiB;

constexpr sock_filter statement(uint16_t code, uint32_t value) { return {code, 0, 0, value}; }

// A classic BPF jump. `then` and `otherwise` are the numbers of instructions to skip.
constexpr sock_filter jump_if_equal(uint32_t value, uint8_t then, uint8_t otherwise) {
  return {BPF_JMP | BPF_JEQ | BPF_K, then, otherwise, value};
}

constexpr sock_filter kLoadType = statement(BPF_LD | BPF_H | BPF_ABS, 12);                  // EtherType
constexpr sock_filter kLoadProtocol = statement(BPF_LD | BPF_B | BPF_ABS, ETH_HLEN + 9);    // IP protocol
constexpr sock_filter kLoadNextHeader = statement(BPF_LD | BPF_B | BPF_ABS, ETH_HLEN + 6);  // IPv6's
constexpr sock_filter kAccept = statement(BPF_RET | BPF_K, packet::kMaxFrame);
constexpr sock_filter kReject = statement(BPF_RET | BPF_K, 0);

os::Fd open_packet_socket(std::vector<sock_filter> filter) {
  os::Fd fd(os::check(socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "open a packet socket"));
  const sock_fprog program{static_cast<uint16_t>(filter.size()), filter.data()};
  const bool set = os::set_option(fd.get(), SOL_SOCKET, SO_ATTACH_FILTER, program) &&
                   os::set_option(fd.get(), SOL_PACKET, PACKET_IGNORE_OUTGOING, 1) &&
                   os::set_option(fd.get(), SOL_SOCKET, SO_RCVBUF, kPacketBuffer);
  os::check(set ? 0 : -1, "set up a packet socket");
  const sockaddr_ll address{
      .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = kProxyIndex};
  os::check(bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "bind a packet socket");
  return fd;
}

// These settings are optional, so errors are ignored: /proc/sys is read-only in a container.
void allow_ping_and_low_ports() {
  const std::string group = std::to_string(getegid());
  write_setting("/proc/sys/net/ipv4/ping_group_range", group + " " + group);
  write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

std::vector<Netlink::Route> proxy_routes(Ipv4 game) {
  std::vector<Netlink::Route> routes;
  // Eight local routes cover the /24 except for the game's address, so sockets can bind to any peer's.
  for (uint8_t bit = 0; bit < 8; ++bit) {
    const Ipv4 block{(game.value >> bit ^ 1U) << bit};
    routes.push_back({.destination = block,
                      .prefix = static_cast<uint8_t>(32 - bit),
                      .device = kLoopbackDevice,
                      .local = true});
  }
  routes.push_back({.destination = game, .device = kProxyIndex, .gateway = kBlackHoleGateway});
  routes.push_back({.destination = game,
                    .device = kProxyIndex,
                    .metric = 1,
                    .mtu = kMtuToGame,
                    .advertised_mss = kMssFromGame});
  return routes;
}

}  // namespace

NamespaceNetwork::NamespaceNetwork()
    : game_namespace_(
          os::check(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open the network namespace")) {
  allow_ping_and_low_ports();
  game_.set_flags(kLoopbackDevice, IFF_UP);

  os::check(unshare(CLONE_NEWNET), "make a network namespace");
  Netlink& proxy = proxy_.emplace();
  proxy.set_flags(kLoopbackDevice, IFF_UP);
  proxy.add_veth({kProxyDevice, kProxyIndex}, {kGameDevice}, game_namespace(), packet::kMtu);
  proxy.set_mac(kProxyIndex, kProxyMac);
  game_device_ = game_.index_of(kGameDevice);
  game_.disable_checksum_offload(kGameDevice);
  try {
    game_.disable_automatic_ipv6_address(game_device_);
    proxy.disable_automatic_ipv6_address(kProxyIndex);
  } catch (const std::system_error&) {
    has_ipv6_ = false;
  }
  proxy.set_flags(kProxyIndex, IFF_UP | IFF_NOARP);
  game_.set_flags(game_device_, IFF_UP);
}

void NamespaceNetwork::set_address(Ipv4 address) {
  Netlink& proxy = proxy_.value();
  const auto earlier = std::exchange(address_, address);
  if (earlier) {
    game_.remove_address(game_device_, *earlier);
    for (const Netlink::Route& route : proxy_routes(*earlier)) proxy.remove_route(route);
  }
  game_.set_mac(game_device_, mac_of(address));
  game_.add_address(game_device_, address, 24, lan::kSubnetBroadcast);
  game_.add_route({.destination = kLimitedBroadcast, .device = game_device_});
  game_.add_route({.destination = ipv4(224, 0, 0, 0), .prefix = 4, .device = game_device_});
  // Games find their own address by connecting a UDP socket to a public address, so there is a default route
  // even without --internet.
  game_.add_route({.prefix = 0, .device = game_device_, .gateway = kGateway});
  // Add permanent ARP entries, because datagrams that wait for ARP can be reordered or dropped. They also do
  // not count against the machine's limit on neighbours, of which a subnet scan would use a quarter.
  for (Ipv4 other = lan::address_of(0); other != lan::kSubnetBroadcast; ++other.value) {
    if (other != address) game_.add_neighbour(game_device_, other, kProxyMac);
  }

  for (const Netlink::Route& route : proxy_routes(address)) proxy.add_route(route);
  proxy.add_neighbour(kProxyIndex, address, mac_of(address));
  try {
    if (has_ipv6_) set_ipv6_address(address, earlier);
  } catch (const std::system_error&) {
    has_ipv6_ = false;  // the machine has turned IPv6 off, and the LAN works without it
  }
  wait_until_usable();
}

void NamespaceNetwork::set_ipv6_address(Ipv4 address, std::optional<Ipv4> earlier) {
  Netlink& proxy = proxy_.value();
  const auto route_to = [](Ipv4 game) {
    return Netlink::Ipv6Route{.destination = lan::link_local_of(game),
                              .device = kProxyIndex,
                              .mtu = kMtuToGame,
                              .advertised_mss = kMssFromGame};
  };
  if (earlier) {
    game_.remove_address(game_device_, lan::link_local_of(*earlier));
    proxy.remove_ipv6_route(route_to(*earlier));
  } else {
    proxy.add_ipv6_route({.destination = {0xFE, 0x80}, .prefix = 64, .device = kProxyIndex, .anycast = true});
  }
  proxy.add_ipv6_route(route_to(address));
  proxy.add_neighbour(kProxyIndex, lan::link_local_of(address), mac_of(address));
  game_.add_address(game_device_, lan::link_local_of(address));
  for (Ipv4 other = lan::address_of(0); other != lan::kSubnetBroadcast; ++other.value) {
    if (other != address) game_.add_neighbour(game_device_, lan::link_local_of(other), kProxyMac);
  }
}

// The kernel discards packets until it has registered the carrier and the IPv6 address, and some games search
// only once.
void NamespaceNetwork::wait_until_usable() {
  bool has_carrier = false;
  for (int tries = 0; tries < 25000; ++tries) {
    has_carrier = game_.is_running(kGameDevice) && proxy_.value().is_running(kProxyDevice);
    if (has_carrier && (!has_ipv6_ || game_.is_local(game_device_, lan::link_local_of(address_.value()))))
      return;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  if (!has_carrier)
    throw std::system_error(ETIMEDOUT, std::generic_category(), "cannot get carrier on the game's adapter");
}

// Accepts ARP and TCP. Of TCP within the LAN, accepts only a SYN without ACK.
os::Fd NamespaceNetwork::open_control_socket() {
  return open_packet_socket({
      kLoadType,
      jump_if_equal(ETH_P_IPV6, 0, 4),
      kLoadNextHeader,
      jump_if_equal(IPPROTO_TCP, 0, 14),
      statement(BPF_LD | BPF_B | BPF_ABS, ETH_HLEN + packet::kIpv6Size + 13),  // the TCP flags
      statement(BPF_JMP | BPF_JA, 9),                                          // to the test of the flags
      jump_if_equal(ETH_P_ARP, 10, 0),
      jump_if_equal(ETH_P_IP, 0, 10),
      kLoadProtocol,
      jump_if_equal(IPPROTO_TCP, 0, 8),
      statement(BPF_LD | BPF_W | BPF_ABS, ETH_HLEN + 16),  // the destination
      statement(BPF_ALU | BPF_AND | BPF_K, lan::kNetmask.value),
      jump_if_equal(lan::kNetwork.value, 0, 4),
      statement(BPF_LDX | BPF_B | BPF_MSH, ETH_HLEN),      // the size of the IP header
      statement(BPF_LD | BPF_B | BPF_IND, ETH_HLEN + 13),  // the TCP flags
      statement(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK),
      jump_if_equal(TH_SYN, 0, 1),
      kAccept,
      kReject,
  });
}

// Accepts all IP except TCP.
os::Fd NamespaceNetwork::open_datagram_socket() {
  return open_packet_socket({
      kLoadType,
      jump_if_equal(ETH_P_IPV6, 0, 2),
      kLoadNextHeader,
      statement(BPF_JMP | BPF_JA, 2),  // to the test of the protocol
      jump_if_equal(ETH_P_IP, 0, 3),
      kLoadProtocol,
      jump_if_equal(IPPROTO_TCP, 1, 0),
      kAccept,
      kReject,
  });
}

os::SocketAddress NamespaceNetwork::socket_address(Endpoint member, bool ipv6) {
  if (!ipv6) return os::SocketAddress(member);
  sockaddr_in6 address{
      .sin6_family = AF_INET6, .sin6_port = htons(member.port), .sin6_scope_id = kProxyIndex};
  std::ranges::copy(lan::link_local_of(member.address), address.sin6_addr.s6_addr);
  return {reinterpret_cast<const sockaddr*>(&address), sizeof address};
}

os::Fd NamespaceNetwork::open_tcp_socket(bool ipv6) {
  os::Fd socket = os::tcp_socket(ipv6 ? AF_INET6 : AF_INET);
  const int fd = socket.get();
  // SO_DONTROUTE skips the black-hole route, because that route has a gateway. In IPv6, bind() does not take
  // a route as proof that an address is local.
  const bool set = socket &&
                   (ipv6 ? os::set_option(fd, IPPROTO_IP, IP_FREEBIND, 1)
                         : os::set_option(fd, SOL_SOCKET, SO_DONTROUTE, 1)) &&
                   os::set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
                   os::set_option(fd, SOL_SOCKET, SO_SNDBUF, kStreamBuffer) &&
                   os::set_option(fd, SOL_SOCKET, SO_RCVBUF, kStreamBuffer) &&
                   os::set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  return set ? std::move(socket) : os::Fd();
}

}  // namespace relan::launcher
