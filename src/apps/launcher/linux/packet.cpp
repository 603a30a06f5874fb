#include "apps/launcher/linux/packet.h"

#include "core/bytes/checksum.h"
#include "core/bytes/reader.h"
#include "core/lan/addresses.h"

namespace relan::launcher::packet {
namespace {

constexpr uint16_t kTypeIp = 0x0800;
constexpr uint16_t kTypeArp = 0x0806;
constexpr uint8_t kIcmp = 1;
constexpr uint8_t kTcp = 6;
constexpr uint8_t kUdp = 17;

constexpr size_t kIpSize = 20;
constexpr size_t kUdpSize = 8;
constexpr size_t kTcpSize = 20;
constexpr size_t kIcmpSize = 4;  // type, code and checksum
constexpr size_t kQuotedPayload = 8;
constexpr uint16_t kFragmentBits = 0x3FFF;

constexpr uint8_t kTcpSyn = 0x02;
constexpr uint8_t kTcpRst = 0x04;
constexpr uint8_t kTcpAck = 0x10;
constexpr uint8_t kIcmpEchoReply = 0;
constexpr uint8_t kIcmpUnreachable = 3;
constexpr uint8_t kIcmpEchoRequest = 8;

// Ethernet, IPv4, and the sizes of their addresses.
constexpr std::array<uint8_t, 6> kArpKinds{0, 1, 0x08, 0x00, 6, 4};
constexpr uint16_t kArpRequest = 1;
constexpr uint16_t kArpReply = 2;
constexpr Mac kBroadcastMac{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};

decltype(Ip::body) parse_body(uint8_t protocol, ByteView payload) {
  Reader reader(payload);
  if (protocol == kUdp) {
    Udp udp{.source_port = reader.u16(), .destination_port = reader.u16()};
    const size_t size = reader.u16();
    reader.skip(2);
    if (size < kUdpSize) return {};
    udp.data = reader.bytes(size - kUdpSize);
    if (reader.ok()) return udp;
  } else if (protocol == kTcp) {
    const Syn syn{.source_port = reader.u16(), .destination_port = reader.u16(), .sequence = reader.u32()};
    reader.skip(5);
    const uint8_t flags = reader.u8();
    if (payload.size() >= kTcpSize && (flags & (kTcpSyn | kTcpAck | kTcpRst)) == kTcpSyn) return syn;
  } else if (protocol == kIcmp) {
    const uint8_t type = reader.u8();
    reader.skip(kIcmpSize - 1);
    if (type == kIcmpEchoRequest && reader.remaining() >= 4) return EchoRequest{reader.rest()};
  }
  return {};
}

std::optional<Ip> parse_ip(ByteView bytes) {
  Reader reader(bytes);
  const uint8_t first = reader.u8();
  const size_t header_size = size_t{4} * (first & 0x0FU);
  reader.skip(1);
  const size_t size = reader.u16();
  reader.skip(2);
  const bool fragment = (reader.u16() & kFragmentBits) != 0;
  reader.skip(1);
  const uint8_t protocol = reader.u8();
  reader.skip(2);
  Ip ip{.source = {reader.u32()}, .destination = {reader.u32()}};
  if (first >> 4 != 4 || header_size < kIpSize || size < header_size || size > bytes.size())
    return std::nullopt;
  ip.quote = bytes.first(std::min(size, header_size + kQuotedPayload));
  if (!fragment) ip.body = parse_body(protocol, bytes.subspan(header_size, size - header_size));
  return ip;
}

std::optional<ArpRequest> parse_arp(ByteView bytes) {
  Reader reader(bytes);
  const bool known = std::ranges::equal(reader.bytes(kArpKinds.size()), kArpKinds);
  const uint16_t operation = reader.u16();
  reader.skip(sizeof(Mac));
  const Ipv4 sender{reader.u32()};
  reader.skip(sizeof(Mac));
  const Ipv4 target{reader.u32()};
  if (!reader.ok() || !known || operation != kArpRequest) return std::nullopt;
  return ArpRequest{sender, target};
}

Mac destination_mac(Ipv4 game, Ipv4 to) {
  if (!to.is_multicast()) return lan::is_group(to) ? kBroadcastMac : mac_of(game);
  const Mac low = mac_of(to);
  return {0x01, 0x00, 0x5E, static_cast<uint8_t>(low[3] & 0x7F), low[4], low[5]};
}

Head ip_head(Ipv4 game, Ipv4 from, Ipv4 to, uint8_t protocol, size_t payload_size) {
  constexpr uint8_t kTimeToLive = 64;
  require(kIpSize + payload_size <= kMtu);
  Writer<10> before;
  before.u8(0x45)
      .u8(0)
      .u16(static_cast<uint16_t>(kIpSize + payload_size))
      .u32(0)
      .u8(kTimeToLive)
      .u8(protocol);
  Writer<8> after;
  after.u32(from.value).u32(to.value);
  Head head;
  head.bytes(destination_mac(game, to)).bytes(kHubMac).u16(kTypeIp);
  return head.bytes(before.view()).u16(internet_checksum({before.view(), after.view()})).bytes(after.view());
}

}  // namespace

std::variant<std::monostate, ArpRequest, Ip> parse(ByteView frame) {
  Reader reader(frame);
  reader.skip(2 * sizeof(Mac));
  const uint16_t type = reader.u16();
  if (type == kTypeIp) {
    if (const auto ip = parse_ip(reader.rest())) return *ip;
  } else if (type == kTypeArp) {
    if (const auto request = parse_arp(reader.rest())) return *request;
  }
  return {};
}

Head arp_reply(Ipv4 game, const ArpRequest& request) {
  Head head;
  head.bytes(mac_of(game)).bytes(kHubMac).u16(kTypeArp).bytes(kArpKinds).u16(kArpReply);
  return head.bytes(kHubMac).u32(request.target.value).bytes(mac_of(game)).u32(request.sender.value);
}

Head arp_announcement(Ipv4 game) {
  Head head;
  head.bytes(kBroadcastMac).bytes(mac_of(game)).u16(kTypeArp).bytes(kArpKinds).u16(kArpRequest);
  return head.bytes(mac_of(game)).u32(game.value).bytes(Mac{}).u32(game.value);
}

// A zero checksum means that there is none.
Head udp(Ipv4 game, Endpoint from, Endpoint to, ByteView data) {
  const size_t size = kUdpSize + data.size();
  Head head = ip_head(game, from.address, to.address, kUdp, size);
  return head.u16(from.port).u16(to.port).u16(static_cast<uint16_t>(size)).u16(0);
}

// Its type and code are zero, and add nothing to the checksum.
Head echo_reply(Ipv4 game, Ipv4 from, ByteView data) {
  return ip_head(game, from, game, kIcmp, kIcmpSize + data.size())
      .u8(kIcmpEchoReply)
      .u8(0)
      .u16(internet_checksum({data}));
}

Head unreachable(Ipv4 game, Unreachable code, ByteView quote) {
  const std::array<uint8_t, 2> kind{kIcmpUnreachable, static_cast<uint8_t>(code)};
  Head head = ip_head(game, kGateway, game, kIcmp, kIcmpSize + 4 + quote.size());
  return head.bytes(kind).u16(internet_checksum({kind, quote})).u32(0).bytes(quote);
}

Head refusal(Ipv4 game, Ipv4 from, const Syn& syn) {
  Writer<12> pseudo_header;
  pseudo_header.u32(from.value).u32(game.value).u16(kTcp).u16(kTcpSize);
  Writer<16> start;
  start.u16(syn.destination_port).u16(syn.source_port).u32(0).u32(syn.sequence + 1);
  start.u8(kTcpSize / 4 << 4).u8(kTcpRst | kTcpAck).u16(0);
  Head head = ip_head(game, from, game, kTcp, kTcpSize);
  return head.bytes(start.view()).u16(internet_checksum({pseudo_header.view(), start.view()})).u16(0);
}

}  // namespace relan::launcher::packet
