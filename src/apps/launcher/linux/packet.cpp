#include "apps/launcher/linux/packet.h"

#include <net/ethernet.h>
#include <net/if_arp.h>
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
constexpr size_t kIcmpSize = 4;  // type, code and checksum
constexpr size_t kQuotedPayload = 8;

// The start of an ARP packet: hardware type Ethernet, protocol IPv4, and the sizes of their addresses.
constexpr std::array<uint8_t, 6> kArpPrefix{0, 1, 0x08, 0x00, 6, 4};
constexpr Mac kBroadcastMac{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};

decltype(Ip::body) parse_body(uint8_t protocol, ByteView payload) {
  Reader reader(payload);
  if (protocol == IPPROTO_UDP) {
    Udp udp{.source_port = reader.u16(), .destination_port = reader.u16()};
    const size_t size = reader.u16();
    reader.skip(2);
    if (size < kUdpSize) return {};
    udp.data = reader.bytes(size - kUdpSize);
    if (reader.ok()) return udp;
  } else if (protocol == IPPROTO_TCP) {
    const Syn syn{.source_port = reader.u16(), .destination_port = reader.u16(), .sequence = reader.u32()};
    reader.skip(5);
    const uint8_t flags = reader.u8();
    if (payload.size() >= kTcpSize && (flags & (TH_SYN | TH_ACK | TH_RST)) == TH_SYN) return syn;
  } else if (protocol == IPPROTO_ICMP) {
    const uint8_t type = reader.u8();
    reader.skip(kIcmpSize - 1);
    if (type == ICMP_ECHO && reader.remaining() >= 4) return EchoRequest{reader.rest()};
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
  reader.skip(1);
  const uint8_t protocol = reader.u8();
  reader.skip(2);
  Ip ip{.source = {reader.u32()}, .destination = {reader.u32()}};
  if (first >> 4 != 4 || header_size < kIpSize || size < header_size || size > bytes.size()) return {};
  ip.quote = bytes.first(std::min(size, header_size + kQuotedPayload));
  if (!fragment) ip.body = parse_body(protocol, bytes.subspan(header_size, size - header_size));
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

Mac destination_mac(Ipv4 game, Ipv4 to) {
  if (!to.is_multicast()) return lan::is_group(to) ? kBroadcastMac : mac_of(game);
  const Mac low = mac_of(to);
  return {0x01, 0x00, 0x5E, static_cast<uint8_t>(low[3] & 0x7F), low[4], low[5]};
}

Head ip_head(Ipv4 game, Ipv4 from, Ipv4 to, uint8_t protocol, size_t payload_size) {
  const size_t size = kIpSize + payload_size;
  require(size <= kMtu);
  Writer<10> before;  // the fields before the checksum
  // Version and header size, TOS, total size, ID and fragment fields, TTL, protocol.
  before.u8(0x45).u8(0).u16(static_cast<uint16_t>(size)).u32(0).u8(IPDEFTTL).u8(protocol);
  Writer<8> after;
  after.u32(from.value).u32(to.value);
  Head head;
  head.bytes(destination_mac(game, to)).bytes(kProxyMac).u16(ETHERTYPE_IP);
  return head.bytes(before.view()).u16(internet_checksum({before.view(), after.view()})).bytes(after.view());
}

}  // namespace

Frame parse(ByteView frame) {
  Reader reader(frame);
  reader.skip(2 * sizeof(Mac));
  const uint16_t type = reader.u16();
  if (type == ETHERTYPE_IP) return parse_ip(reader.rest());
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

// The UDP checksum is optional, and left zero.
Head udp(Ipv4 game, Endpoint from, Endpoint to, ByteView data) {
  const size_t size = kUdpSize + data.size();
  Head head = ip_head(game, from.address, to.address, IPPROTO_UDP, size);
  return head.u16(from.port).u16(to.port).u16(static_cast<uint16_t>(size)).u16(0);
}

// The ICMP type and code are both zero, so the checksum covers only `data`.
Head echo_reply(Ipv4 game, Ipv4 from, ByteView data) {
  Head head = ip_head(game, from, game, IPPROTO_ICMP, kIcmpSize + data.size());
  return head.u8(ICMP_ECHOREPLY).u8(0).u16(internet_checksum({data}));
}

Head unreachable(Ipv4 game, Unreachable code, ByteView quote) {
  const std::array<uint8_t, 2> kind{ICMP_DEST_UNREACH, static_cast<uint8_t>(code)};
  Head head = ip_head(game, kGateway, game, IPPROTO_ICMP, kIcmpSize + 4 + quote.size());
  return head.bytes(kind).u16(internet_checksum({kind, quote})).u32(0).bytes(quote);
}

Head tcp_reset(Ipv4 game, Ipv4 from, const Syn& syn) {
  Writer<12> pseudo_header;
  pseudo_header.u32(from.value).u32(game.value).u16(IPPROTO_TCP).u16(kTcpSize);
  Writer<16> start;
  start.u16(syn.destination_port).u16(syn.source_port).u32(0).u32(syn.sequence + 1);  // ports, SEQ, ACK
  start.u8(kTcpSize / 4 << 4).u8(TH_RST | TH_ACK).u16(0);  // header size, flags, window
  Head head = ip_head(game, from, game, IPPROTO_TCP, kTcpSize);
  return head.bytes(start.view()).u16(internet_checksum({pseudo_header.view(), start.view()})).u16(0);
}

}  // namespace relan::launcher::packet
