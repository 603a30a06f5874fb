// What LAN frames carry for a front end with a whole IP stack: IPv6, the TTL, and "port unreachable".
#pragma once

#include <array>

#include "core/lan/addresses.h"
#include "core/lan/frame.h"

namespace relan::lan {

using Ipv6 = std::array<uint8_t, 16>;

// The link-local address of the machine with this IPv4 address: the EUI-64 form of the MAC address that is
// 02:00 followed by `address`. For 10.0.0.2 that is fe80::aff:fe00:2.
constexpr Ipv6 link_local_of(Ipv4 address) {
  const auto octet = [&](int shift) { return static_cast<uint8_t>(address.value >> shift); };
  return {0xFE, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, octet(24), 0xFF, 0xFE, octet(16), octet(8), octet(0)};
}

// The inverse of link_local_of().
std::optional<Ipv4> owner_of(const Ipv6& address);

// Whether the address is a multicast group whose scope extends beyond one machine.
constexpr bool is_group(const Ipv6& address) { return address[0] == 0xFF && (address[1] & 0x0F) >= 2; }

// In the form of RFC 5952.
std::string ipv6_text(const Ipv6& address);

// The fields of an IP header. In both families, a member is identified by its IPv4 address, so no packet can
// have a unicast IPv6 address other than a member's.
struct IpHeader {
  static constexpr uint8_t kUnicastTtl = 64;

  Ipv4 from;
  Ipv4 to;  // kSubnetBroadcast for an IPv6 group
  bool ipv6 = false;
  Ipv6 group{};                // the IPv6 destination, if is_group(to)
  std::optional<uint8_t> ttl;  // or the hop limit; nullopt means default_ttl()

  [[nodiscard]] uint8_t default_ttl() const {
    return (ipv6 ? is_group(to) : to.is_multicast()) ? 1 : kUnicastTtl;
  }
  [[nodiscard]] uint8_t effective_ttl() const { return ttl.value_or(default_ttl()); }
  [[nodiscard]] Ipv6 ipv6_source() const { return link_local_of(from); }
  [[nodiscard]] Ipv6 ipv6_destination() const { return is_group(to) ? group : link_local_of(to); }
  // The header of a unicast's answer.
  [[nodiscard]] IpHeader reversed() const { return {.from = to, .to = from, .ipv6 = ipv6}; }
};

struct IpPacket {
  // The echoes are IPv6 only, because ECHO REQUEST and ECHO REPLY frames carry those of IPv4.
  enum class Type : uint8_t { kUdp, kPortUnreachable, kEchoRequest, kEchoReply };

  Type type = Type::kUdp;
  IpHeader ip;
  uint16_t source_port = 0;  // in kPortUnreachable, the closed port
  uint16_t destination_port = 0;
  ByteView data;  // an echo's starts with a 4-byte id
};

// Returns the start of a frame of Kind::kIp, which `packet.data` follows.
Head encode_ip(const IpPacket& packet);
// Parses a frame of Kind::kIp. `body`, if not empty, follows `frame.data`. Returns nullopt if malformed.
std::optional<IpPacket> parse_ip(Ipv4 from, const Frame& frame, ByteView body = {});

}  // namespace relan::lan
