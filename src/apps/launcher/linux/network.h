#pragma once

#include "apps/launcher/linux/netlink.h"
#include "platform/os/socket.h"

namespace relan::launcher {

// Builds two network namespaces, joined by a veth pair:
//
//     game namespace: eth0 10.0.0.n/24  <-- veth -->  proxy namespace: lan0
//
// The proxy namespace stands in for all the other members. Packet sockets on lan0 carry datagrams and see the
// game's SYNs. The kernel terminates the game's TCP there, on sockets bound to the members' addresses.
//
// The kernel's automatic replies (a RST for a SYN that is waiting for the peer's answer, "port unreachable"
// for every datagram) must not reach the game. So the preferred route to the game is a black hole, and only
// our TCP sockets, which set SO_DONTROUTE, use the second, direct route.
//
// IPv6 has no SO_DONTROUTE. There the members' addresses are local through an anycast route: TCP sends no RST
// from an anycast address, and lan0 has no address from which the kernel could send ICMP.
class NamespaceNetwork {
 public:
  // The caller must be alone in a new network namespace, which becomes the game's. The constructor moves the
  // caller to the proxy namespace.
  NamespaceNetwork();

  void set_address(Ipv4 address);

  // Packet sockets on lan0. ARP and TCP have their own, so that a flood of datagrams cannot crowd them out.
  [[nodiscard]] static os::Fd open_control_socket();
  [[nodiscard]] static os::Fd open_datagram_socket();
  // Returns a socket that can bind to any member's address and connect to the game. Invalid on failure.
  [[nodiscard]] static os::Fd open_tcp_socket(bool ipv6);
  // Returns the address under which such a socket knows a member's port.
  [[nodiscard]] static os::SocketAddress socket_address(Endpoint member, bool ipv6);

  [[nodiscard]] int game_namespace() const { return game_namespace_.get(); }

 private:
  void set_ipv6_address(Ipv4 address, std::optional<Ipv4> earlier);
  void wait_until_usable();

  os::Fd game_namespace_;
  Netlink game_;
  std::optional<Netlink> proxy_;
  int game_device_ = 0;
  std::optional<Ipv4> address_;
  bool has_ipv6_ = true;  // until the kernel refuses a step of its setup
};

}  // namespace relan::launcher
