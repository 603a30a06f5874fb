#include "core/winsock/socket_name.h"

#include "core/bytes/ip_endpoint.h"

namespace relan::winsock {
namespace {

constexpr lan::Ipv6 kIpv6Loopback{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};

Protocol protocol_of(Family family) { return family == Family::kIpx ? Protocol::kIpx : Protocol::kUdp; }

Result<SocketName> read_ipv6_name(ByteView bytes) {
  const auto family = load<uint16_t>(bytes);
  const auto given = load<relan_sockaddr_in6>(bytes);
  if (!given) return WsaError{family == RELAN_AF_INET ? RELAN_WSAEAFNOSUPPORT : RELAN_WSAEFAULT};
  if (family != RELAN_AF_INET6) return WsaError{RELAN_WSAEAFNOSUPPORT};
  const IpEndpoint wide{std::bit_cast<lan::Ipv6>(given->sin6_addr), swapped(given->sin6_port)};
  if (const auto mapped = wide.ipv4()) return SocketName({*mapped, wide.port});
  SocketName name({kAnyAddress, wide.port}, true);
  if (const auto owner = lan::owner_of(wide.ip); owner && lan::index_of(*owner)) {
    name.address = *owner;
  } else if (wide.ip == kIpv6Loopback) {
    name.address = kLoopback;
  } else if (wide.ip.front() == 0xFF) {
    name.address = lan::kSubnetBroadcast;
    name.group = wide.ip;
  } else if (!wide.is_unspecified()) {
    return WsaError{RELAN_WSAENETUNREACH};
  }
  return name;
}

}  // namespace

Result<SocketName> read_name(Family family, ByteView bytes) {
  if (family == Family::kIpv6) return read_ipv6_name(bytes);
  const auto endpoint = read_address(protocol_of(family), bytes);
  if (endpoint.error != 0) return WsaError{endpoint.error};
  return SocketName(endpoint.value);
}

lan::Ipv6 ipv6_address_of(const SocketName& name) {
  if (!name.ipv6) return IpEndpoint::of(name).ip;
  if (name.is_ipv6_group() || name.address == kAnyAddress) return name.group;
  return name.address.is_loopback() ? kIpv6Loopback : lan::link_local_of(name.address);
}

bool write_name(Family family, const SocketName& name, MutableBytes bytes) {
  if (family != Family::kIpv6) return write_address(protocol_of(family), name, bytes);
  const lan::Ipv6 address = ipv6_address_of(name);
  return store(relan_sockaddr_in6{.sin6_family = RELAN_AF_INET6,
                                  .sin6_port = swapped(name.port),
                                  .sin6_addr = std::bit_cast<relan_in6_addr>(address),
                                  .sin6_scope_id = address.front() >= 0xFE ? kAdapterIndex : 0},
               bytes);
}

}  // namespace relan::winsock
