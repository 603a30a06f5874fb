// Parses and builds the Ethernet frames that cross the game's network adapter.
#pragma once

#include <variant>

#include "apps/launcher/linux/addresses.h"
#include "core/bytes/writer.h"
#include "core/lan/ip_packet.h"

namespace relan::launcher::packet {

inline constexpr size_t kMtu = 65535;
inline constexpr size_t kEthernetSize = 14;
inline constexpr size_t kIpv6Size = 40;
inline constexpr size_t kMaxFrame = kEthernetSize + kMtu;

struct ArpRequest {
  Ipv4 sender;
  Ipv4 target;
};

struct Udp {
  uint16_t source_port = 0;
  uint16_t destination_port = 0;
  ByteView data;
};

// The first segment of a TCP connection.
struct Syn {
  uint16_t source_port = 0;
  uint16_t destination_port = 0;
  uint32_t sequence = 0;
  bool ipv6 = false;
};

// An echo request, or in IPv6 also a reply.
struct Echo {
  bool is_reply = false;
  ByteView data;  // starts with the identifier and the sequence number
};

// The ICMP error for a datagram that came from the other machine's `remote_port`.
struct PortUnreachable {
  uint16_t closed_port = 0;
  uint16_t remote_port = 0;
};

// An IPv6 packet has a member or a group as its destination, in the form of lan::IpHeader, and no source.
struct Ip {
  Ipv4 source;
  Ipv4 destination;
  bool ipv6 = false;
  lan::Ipv6 group{};
  uint8_t ttl = 0;
  ByteView quote;  // the IP header and 8 bytes of payload, as an ICMP error quotes them
  std::variant<std::monostate, Udp, Syn, Echo, PortUnreachable> body;

  [[nodiscard]] lan::IpHeader header() const { return {source, destination, ipv6, group, ttl}; }
};

// IPv6's neighbour discovery, router solicitations and multicast reports. The room needs none of them.
struct LinkControl {};

using Frame = std::variant<std::monostate, ArpRequest, Ip, LinkControl>;

// Returns monostate for a malformed or unsupported frame. Checksums are ignored: a veth corrupts nothing.
Frame parse(ByteView frame);

// The result of a function below: a whole frame, or the headers before a packet's data.
using Head = Writer<128>;

enum class Unreachable : uint8_t { kHost = 1, kNetworkProhibited = 9 };  // ICMP codes of IPv4

// Each of these builds a frame for the game's adapter, whose address is `game`.
Head arp_reply(Ipv4 game, const ArpRequest& request);
// `packet.data` follows. In IPv6 the frame can exceed kMaxFrame: see packet_fragments.h.
Head head_of(Ipv4 game, const lan::IpPacket& packet);
Head unreachable(Ipv4 game, Unreachable code, ByteView quote);  // in the family of `quote`
Head tcp_reset(Ipv4 game, Ipv4 from, const Syn& syn);

// A gratuitous ARP request, as if from the game.
Head arp_announcement(Ipv4 game);

}  // namespace relan::launcher::packet
