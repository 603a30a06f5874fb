#pragma once

#include <optional>

#include "apps/launcher/linux/netlink.h"

namespace relan::launcher {

// Two network namespaces and the cable between them:
//
//     game: eth0 10.0.0.n/24  <-- veth -->  hub: lan0
//
// The hub stands in for all the other members. Packet sockets on lan0 carry datagrams, and see each
// attempt to connect. TCP itself is spoken by the hub's kernel, on sockets bound to the members'
// addresses.
//
// What that kernel would say of its own accord (a reset for a SYN that still awaits the room's answer,
// "port unreachable" for every datagram) must not reach the game. So its ordinary route to the game
// leads nowhere, and only our sockets take the second, direct one.
class NamespaceNetwork {
 public:
  // The caller must be alone in a new network namespace, which becomes the game's. It ends up in the hub.
  NamespaceNetwork();

  void set_address(Ipv4 address);

  // For ARP and TCP, and for everything else: a flood of datagrams must not crowd out the rest.
  [[nodiscard]] static os::Fd open_control_tap();
  [[nodiscard]] static os::Fd open_datagram_tap();
  // Ready to be bound to any member's address and connected to the game. Invalid on failure.
  [[nodiscard]] static os::Fd open_tcp_socket();

  [[nodiscard]] int game_namespace() const { return game_namespace_.get(); }

 private:
  void wait_for_carrier() const;

  os::Fd game_namespace_;
  Netlink game_;
  std::optional<Netlink> hub_;
  int game_device_ = 0;
  std::optional<Ipv4> address_;
};

}  // namespace relan::launcher
