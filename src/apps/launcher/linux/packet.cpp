#include "apps/launcher/linux/packet.h"

#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

#include "core/bytes/checksum.h"
#include "core/bytes/reader.h"
#include "core/lan/addresses.h"

namespace relan::launcher::packet {
namespace {

constexpr size_t kIpSize = 20;
constexpr size_t kUdpSize = 8;
constexpr size_t kTcpSize = 20;
constexpr size_t kQuotedPayload = 8;

// The start of an ARP packet: hardware type Ethernet, protocol IPv4, and the sizes of their addresses.
constexpr std::array<uint8_t, 6> kArpPrefix{0, 1, 0x08, 0x00, 6, 4};
constexpr Mac kBroadcastMac{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};

// `quote` is the start of the packet that caused the error.
decltype(Ip::body) parse_port_unreachable(bool ipv6, ByteView quote) {
  const size_t protocol_offset = ipv6 ? 6 : 9;
  if (quote.size() <= protocol_offset || quote[protocol_offset] != IPPROTO_UDP) return {};
  Reader reader(quote);
  reader.skip(ipv6 ? kIpv6Size : size_t{4} * (quote[0] & 0x0FU));
  const uint16_t remote_port = reader.u16();
  const PortUnreachable error{.closed_port = reader.u16(), .remote_port = remote_port};
  if (!reader.ok()) return {};
  return error;
}

decltype(Ip::body) parse_icmp(bool ipv6, ByteView payload) {
  Reader reader(payload);
  const uint8_t type = reader.u8();
  const uint8_t code = reader.u8();
  reader.skip(2);
  if (reader.remaining() < 4) return {};
  if (type == (ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO)) return Echo{.data = reader.rest()};
  if (ipv6 && type == ICMP6_ECHO_REPLY) return Echo{.is_reply = true, .data = reader.rest()};
  const bool is_port_unreachable = ipv6 ? type == ICMP6_DST_UNREACH && code == ICMP6_DST_UNREACH_NOPORT
                                        : type == ICMP_DEST_UNREACH && code == ICMP_PORT_UNREACH;
  if (!is_port_unreachable) return {};
  return parse_port_unreachable(ipv6, reader.rest().subspan(4));
}

decltype(Ip::body) parse_body(bool ipv6, uint8_t protocol, ByteView payload) {
  Reader reader(payload);
  if (protocol == IPPROTO_UDP) {
    Udp udp{.source_port = reader.u16(), .destination_port = reader.u16()};
    const size_t size = reader.u16();
    reader.skip(2);
    if (size < kUdpSize) return {};
    udp.data = reader.bytes(size - kUdpSize);
    if (reader.ok()) return udp;
  } else if (protocol == IPPROTO_TCP) {
    const Syn syn{.source_port = reader.u16(),
                  .destination_port = reader.u16(),
                  .sequence = reader.u32(),
                  .ipv6 = ipv6};
    reader.skip(5);
    const uint8_t flags = reader.u8();
    if (payload.size() >= kTcpSize && (flags & (TH_SYN | TH_ACK | TH_RST)) == TH_SYN) return syn;
  } else if (protocol == (ipv6 ? int{IPPROTO_ICMPV6} : int{IPPROTO_ICMP})) {
    return parse_icmp(ipv6, payload);
  }
  return {};
}

Frame parse_ip(ByteView bytes) {
  Reader reader(bytes);
  const uint8_t first = reader.u8();
  const size_t header_size = size_t{4} * (first & 0x0FU);
  reader.skip(1);
  const size_t size = reader.u16();
  reader.skip(2);
  const bool fragment = (reader.u16() & (IP_MF | IP_OFFMASK)) != 0;
  const uint8_t ttl = reader.u8();
  const uint8_t protocol = reader.u8();
  reader.skip(2);
  Ip ip{.source = {reader.u32()}, .destination = {reader.u32()}, .ttl = ttl};
  if (first >> 4 != 4 || header_size < kIpSize || size < header_size || size > bytes.size()) return {};
  ip.quote = bytes.first(std::min(size, header_size + kQuotedPayload));
  if (!fragment)
    ip.body = parse_body(/*ipv6=*/false, protocol, bytes.subspan(header_size, size - header_size));
  return ip;
}

Frame parse_ipv6(ByteView bytes) {
  Reader reader(bytes);
  const uint32_t first = reader.u32();
  const size_t size = reader.u16();
  const uint8_t protocol = reader.u8();
  Ip ip{.ipv6 = true, .ttl = reader.u8()};
  reader.skip(sizeof(lan::Ipv6));
  const auto destination = reader.array<sizeof(lan::Ipv6)>();
  const ByteView payload = reader.bytes(size);
  if (!reader.ok() || first >> 28 != 6) return {};
  // Without privileges, a game cannot send hop-by-hop options, so only multicast reports have them.
  const uint8_t icmp_type = protocol == IPPROTO_ICMPV6 ? Reader(payload).u8() : 0;
  if (protocol == IPPROTO_HOPOPTS || (icmp_type >= ND_ROUTER_SOLICIT && icmp_type <= ND_REDIRECT))
    return LinkControl{};
  if (lan::is_group(destination)) {
    ip.destination = lan::kSubnetBroadcast;
    ip.group = destination;
  } else {
    ip.destination = lan::owner_of(destination).value_or(kAnyAddress);
    if (!lan::index_of(ip.destination)) return {};
  }
  ip.quote = bytes.first(kIpv6Size + std::min(size, kQuotedPayload));
  ip.body = parse_body(/*ipv6=*/true, protocol, payload);
  return ip;
}

Frame parse_arp(ByteView bytes) {
  Reader reader(bytes);
  const bool known = std::ranges::equal(reader.bytes(kArpPrefix.size()), kArpPrefix);
  const uint16_t operation = reader.u16();
  reader.skip(sizeof(Mac));
  const Ipv4 sender{reader.u32()};
  reader.skip(sizeof(Mac));
  const Ipv4 target{reader.u32()};
  if (!reader.ok() || !known || operation != ARPOP_REQUEST) return {};
  return ArpRequest{sender, target};
}

Mac destination_mac(Ipv4 game, const lan::IpHeader& ip) {
  if (!lan::is_group(ip.to)) return mac_of(game);
  if (ip.ipv6) return {0x33, 0x33, ip.group[12], ip.group[13], ip.group[14], ip.group[15]};
  if (!ip.to.is_multicast()) return kBroadcastMac;
  const Mac low = mac_of(ip.to);
  return {0x01, 0x00, 0x5E, static_cast<uint8_t>(low[3] & 0x7F), low[4], low[5]};
}

Writer<2 * sizeof(lan::Ipv6)> addresses_of(const lan::IpHeader& ip) {
  Writer<2 * sizeof(lan::Ipv6)> addresses;
  if (ip.ipv6) return addresses.bytes(ip.ipv6_source()).bytes(ip.ipv6_destination());
  return addresses.u32(ip.from.value).u32(ip.to.value);
}

// Builds the Ethernet and IP headers, and a transport header of `before`, the checksum and `after`.
Head headers(Ipv4 game, const lan::IpHeader& ip, uint8_t protocol, ByteView before, ByteView after,
             ByteView data) {
  const size_t payload_size = before.size() + 2 + after.size() + data.size();
  require(payload_size + (ip.ipv6 ? 0 : kIpSize) <= UINT16_MAX);
  const auto size = static_cast<uint16_t>(payload_size);
  const auto addresses = addresses_of(ip);
  Head head;
  head.bytes(destination_mac(game, ip)).bytes(kProxyMac).u16(ip.ipv6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP);
  if (ip.ipv6) {
    head.u32(0x60000000).u16(size).u8(protocol).u8(ip.effective_ttl());
  } else {
    // Version and header size, TOS, total size, ID and fragment fields, TTL, protocol, checksum.
    head.u8(0x45).u8(0).u16(static_cast<uint16_t>(kIpSize + size)).u32(0).u8(ip.effective_ttl()).u8(protocol);
    head.u16(internet_checksum({head.view().subspan(kEthernetSize), addresses.view()}));
  }
  head.bytes(addresses.view()).bytes(before);
  // In IPv4 the checksum of UDP is optional, and that of ICMP has no pseudo-header.
  if (!ip.ipv6 && protocol == IPPROTO_UDP) return head.u16(0);
  Writer<2 * sizeof(lan::Ipv6) + 4> pseudo_header;
  if (protocol != IPPROTO_ICMP) pseudo_header.bytes(addresses.view()).u16(protocol).u16(size);
  const uint16_t sum = internet_checksum({pseudo_header.view(), before, after, data});
  return head.u16(sum == 0 && protocol == IPPROTO_UDP ? UINT16_MAX : sum).bytes(after);
}

Head udp_headers(Ipv4 game, const lan::IpHeader& ip, uint16_t from, uint16_t to, ByteView data) {
  const auto size = static_cast<uint16_t>(kUdpSize + data.size());
  return headers(game, ip, IPPROTO_UDP, Writer<6>().u16(from).u16(to).u16(size).view(), {}, data);
}

Head icmp_headers(Ipv4 game, const lan::IpHeader& ip, std::array<uint8_t, 2> type_and_code, ByteView after,
                  ByteView data) {
  const uint8_t protocol = ip.ipv6 ? uint8_t{IPPROTO_ICMPV6} : uint8_t{IPPROTO_ICMP};
  return headers(game, ip, protocol, type_and_code, after, data);
}

Head unreachable_frame(Ipv4 game, const lan::IpHeader& ip, uint8_t code, ByteView quote) {
  const uint8_t type = ip.ipv6 ? ICMP6_DST_UNREACH : ICMP_DEST_UNREACH;
  return icmp_headers(game, ip, {type, code}, Writer<4>().u32(0).view(), quote).bytes(quote);
}

}  // namespace

Frame parse(ByteView frame) {
  Reader reader(frame);
  reader.skip(2 * sizeof(Mac));
  const uint16_t type = reader.u16();
  if (type == ETHERTYPE_IP) return parse_ip(reader.rest());
  if (type == ETHERTYPE_IPV6) return parse_ipv6(reader.rest());
  if (type == ETHERTYPE_ARP) return parse_arp(reader.rest());
  return {};
}

Head arp_reply(Ipv4 game, const ArpRequest& request) {
  Head head;
  head.bytes(mac_of(game)).bytes(kProxyMac).u16(ETHERTYPE_ARP).bytes(kArpPrefix).u16(ARPOP_REPLY);
  return head.bytes(kProxyMac).u32(request.target.value).bytes(mac_of(game)).u32(request.sender.value);
}

Head arp_announcement(Ipv4 game) {
  Head head;
  head.bytes(kBroadcastMac).bytes(mac_of(game)).u16(ETHERTYPE_ARP).bytes(kArpPrefix).u16(ARPOP_REQUEST);
  return head.bytes(mac_of(game)).u32(game.value).bytes(Mac{}).u32(game.value);
}

Head head_of(Ipv4 game, const lan::IpPacket& packet) {
  using Type = lan::IpPacket::Type;
  const lan::IpHeader& ip = packet.ip;
  if (packet.type == Type::kUdp)
    return udp_headers(game, ip, packet.source_port, packet.destination_port, packet.data);
  if (packet.type == Type::kPortUnreachable) {
    // The quote is built here, so a peer can report only on datagrams that were sent to that peer.
    const Head refused = udp_headers(game, ip.reversed(), packet.destination_port, packet.source_port, {});
    return unreachable_frame(game, ip, ip.ipv6 ? ICMP6_DST_UNREACH_NOPORT : ICMP_PORT_UNREACH,
                             refused.view().subspan(kEthernetSize));
  }
  const uint8_t request = ip.ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO;
  const uint8_t reply = ip.ipv6 ? ICMP6_ECHO_REPLY : ICMP_ECHOREPLY;
  return icmp_headers(game, ip, {packet.type == Type::kEchoRequest ? request : reply, 0}, {}, packet.data);
}

// No IPv6 packet leaves the LAN, so the only reason in IPv6 is that nobody has the address.
Head unreachable(Ipv4 game, Unreachable code, ByteView quote) {
  const bool ipv6 = Reader(quote).u8() >> 4 == 6;
  return unreachable_frame(game, {.from = kGateway, .to = game, .ipv6 = ipv6},
                           ipv6 ? ICMP6_DST_UNREACH_ADDR : static_cast<uint8_t>(code), quote);
}

Head tcp_reset(Ipv4 game, Ipv4 from, const Syn& syn) {
  Writer<16> start;
  start.u16(syn.destination_port).u16(syn.source_port).u32(0).u32(syn.sequence + 1);  // ports, SEQ, ACK
  start.u8(kTcpSize / 4 << 4).u8(TH_RST | TH_ACK).u16(0);  // header size, flags, window
  return headers(game, {.from = from, .to = game, .ipv6 = syn.ipv6}, IPPROTO_TCP, start.view(),
                 Writer<2>().u16(0).view(), {});
}

}  // namespace relan::launcher::packet
