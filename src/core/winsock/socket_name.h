// The address of a socket of any family, and its forms as a sockaddr.
#pragma once

#include "core/winsock/addresses.h"

namespace relan::winsock {

inline constexpr uint32_t kLoopbackIndex = 1;
inline constexpr uint32_t kAdapterIndex =
    2;  // of the first adapter. Also the scope id of link-local addresses

// An Endpoint, in the forms that backend.h describes. An IPv4-mapped IPv6 address counts as IPv4.
struct SocketName : Endpoint {
  SocketName(Endpoint endpoint = {}, bool is_ipv6 = false) : Endpoint(endpoint), ipv6(is_ipv6) {}

  [[nodiscard]] bool is_ipv6_group() const { return group.front() != 0; }

  bool ipv6;
  lan::Ipv6 group{};  // of an IPv6 multicast, whose `address` is the subnet's broadcast address
};

// The form of a socket's addresses.
enum class Family : uint8_t { kIpv4, kIpv6, kIpx };

constexpr size_t name_size(Family family) {
  if (family == Family::kIpv6) return sizeof(relan_sockaddr_in6);
  return family == Family::kIpx ? sizeof(relan_sockaddr_ipx) : sizeof(relan_sockaddr_in);
}

// Fails with WSAENETUNREACH for an IPv6 address that no machine in a room can have.
Result<SocketName> read_name(Family family, ByteView bytes);
// Returns false if `bytes` is too short.
bool write_name(Family family, const SocketName& name, MutableBytes bytes);
// An IPv4 address gets its mapped form.
lan::Ipv6 ipv6_address_of(const SocketName& name);

}  // namespace relan::winsock
