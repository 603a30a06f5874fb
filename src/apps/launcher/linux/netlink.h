#pragma once

#include "apps/launcher/linux/addresses.h"
#include "core/lan/ip_packet.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// Configures interfaces and routes in the network namespace where the object was constructed. Every failure
// throws std::system_error.
class Netlink {
 public:
  struct Route {
    Ipv4 destination;
    uint8_t prefix = 32;
    int device = 0;      // an interface index, as is every `device` below
    Ipv4 gateway;        // optional; treated as on-link
    bool local = false;  // a local route: sockets can bind to these addresses
    uint32_t metric = 0;
    // If both are set, they limit the packets that TCP sends on this route, and the segments that it asks
    // for.
    uint32_t mtu = 0;
    uint32_t advertised_mss = 0;
  };

  struct Ipv6Route {
    lan::Ipv6 destination{};
    uint8_t prefix = 128;
    int device = 0;
    bool anycast = false;  // packets for these addresses are delivered locally
    uint32_t mtu = 0;      // these two are as in Route
    uint32_t advertised_mss = 0;
  };

  struct VethEnd {
    std::string name;
    int index = 0;  // zero lets the kernel choose
  };

  Netlink();

  // Creates a veth pair, with `peer` in the namespace that the descriptor `peer_namespace` refers to.
  void add_veth(const VethEnd& ours, const VethEnd& peer, int peer_namespace, uint32_t mtu);
  // `flags` are IFF_* bits to turn on.
  void set_flags(int device, unsigned flags);
  void set_mac(int device, const Mac& mac);
  void add_address(int device, Ipv4 address, uint8_t prefix, Ipv4 broadcast);
  // The kernel also removes the routes that depend on the address.
  void remove_address(int device, Ipv4 address);
  void add_route(const Route& route);
  void remove_route(const Route& route);
  void add_neighbour(int device, Ipv4 address, const Mac& mac);

  // Keeps the kernel from giving the device a link-local address when it comes up.
  void disable_automatic_ipv6_address(int device);
  // Adds an address in a /64, without duplicate address detection. It receives packets once is_local().
  void add_address(int device, const lan::Ipv6& address);
  void remove_address(int device, const lan::Ipv6& address);
  [[nodiscard]] bool is_local(int device, const lan::Ipv6& address);
  void add_ipv6_route(const Ipv6Route& route);
  void remove_ipv6_route(const Ipv6Route& route);
  void add_neighbour(int device, const lan::Ipv6& address, const Mac& mac);

  // Also turns off segmentation offload, so that TCP and UDP_SEGMENT writes are split into separate packets.
  void disable_checksum_offload(const std::string& name);
  [[nodiscard]] int index_of(const std::string& name) const;
  [[nodiscard]] bool is_running(const std::string& name) const;

 private:
  class Request;

  void change_route(uint16_t type, int flags, const Route& route, const char* action);
  void change_route(uint16_t type, int flags, const Ipv6Route& route, const char* action);
  void change_address(uint16_t type, int flags, int device, const lan::Ipv6& address, const char* action);
  void perform(Request& request, const char* action);

  os::Fd socket_;
};

}  // namespace relan::launcher
