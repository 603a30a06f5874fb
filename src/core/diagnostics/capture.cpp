#include "core/diagnostics/capture.h"

#include "core/bytes/checksum.h"
#include "core/bytes/little_endian.h"
#include "core/ipx/packet.h"
#include "core/lan/addresses.h"

namespace relan::diagnostics {
namespace {

using lan::Kind;
using Protocol = PacketInfo::Protocol;

constexpr uint8_t kIcmp = 1;
constexpr uint8_t kTcp = 6;
constexpr uint8_t kUdp = 17;
constexpr uint8_t kIcmpv6 = 58;
constexpr uint8_t kSpxType = 5;
constexpr size_t kIpSize = 20;
constexpr size_t kEthernetSize = 14;
// Longer data is truncated. relan never sends that much, but another client can.
constexpr size_t kMaxIpxData = UINT16_MAX - ipx::kHeaderSize - 12;

Bytes concatenate(Parts parts) {
  Bytes bytes;
  for (const ByteView part : parts) LittleWriter(bytes).bytes(part);
  return bytes;
}

Bytes ethernet(const PacketInfo& packet, uint16_t type, Parts payload) {
  Writer<kEthernetSize> head;
  const Ipv4 to = packet.to.address;
  if (packet.ipv6 && lan::is_group(to)) {
    head.u16(0x3333).bytes(ByteView(packet.group).last(4));
  } else if (to.is_multicast()) {
    head.u16(0x0100).u32(0x5E000000 | (to.value & 0x7FFFFF));
  } else if (lan::is_group(to)) {
    head.u16(UINT16_MAX).u32(UINT32_MAX);
  } else {
    head.u16(0x0200).u32(to.value);  // a made-up MAC address: 02:00 and the IPv4 address
  }
  return concatenate(
      {head.u16(0x0200).u32(packet.from.address.value).u16(type).view(), concatenate(payload)});
}

// Builds an IP frame whose transport header is `before`, the checksum, and `after`.
Bytes ip_frame(const PacketInfo& packet, uint8_t protocol, ByteView before, ByteView after, ByteView data) {
  const size_t head_size = before.size() + 2 + after.size();
  data = data.first(std::min(data.size(), UINT16_MAX - kIpSize - head_size));
  const auto size = static_cast<uint16_t>(head_size + data.size());
  const lan::IpHeader ip = packet.ip();
  Writer<32> addresses;
  Writer<64> head;
  if (ip.ipv6) {
    addresses.bytes(ip.ipv6_source()).bytes(ip.ipv6_destination());
    head.u32(0x60000000).u16(size).u8(protocol).u8(ip.effective_ttl());
  } else {
    addresses.u32(ip.from.value).u32(ip.to.value);
    // Version and header length, total length, id, don't fragment, TTL, protocol, checksum.
    head.u16(0x4500).u16(static_cast<uint16_t>(kIpSize + size)).u16(0).u16(0x4000);
    head.u8(ip.effective_ttl()).u8(protocol);
    head.u16(internet_checksum({head.view(), addresses.view()}));
  }
  Writer<36> pseudo_header;
  if (protocol != kIcmp) pseudo_header.bytes(addresses.view()).u16(protocol).u16(size);
  uint16_t sum = internet_checksum({pseudo_header.view(), before, after, data});
  if (sum == 0 && protocol == kUdp) sum = UINT16_MAX;
  head.bytes(addresses.view()).bytes(before).u16(sum).bytes(after);
  return ethernet(packet, ip.ipv6 ? 0x86DD : 0x0800, {head.view(), data});
}

Bytes ipx_frame(const PacketInfo& packet, uint8_t type, ByteView head) {
  const Bytes data = concatenate({head, packet.data.first(std::min(packet.data.size(), kMaxIpxData))});
  const uint64_t node = lan::is_group(packet.to.address) ? ipx::kEveryNode : packet.to.address.value;
  return ethernet(
      packet, 0x8137,
      {ipx::encode(
          {type, {0, node, packet.to.port}, {0, packet.from.address.value, packet.from.port}, data})});
}

Bytes icmp_frame(const PacketInfo& packet) {
  const uint8_t protocol = packet.ipv6 ? kIcmpv6 : kIcmp;
  const auto type_and_code = [&](uint16_t in_ipv4, uint16_t in_ipv6) {
    return Writer<2>().u16(packet.ipv6 ? in_ipv6 : in_ipv4);
  };
  if (!packet.port_unreachable) {
    const auto start =
        packet.kind == Kind::kEchoRequest ? type_and_code(0x0800, 0x8000) : type_and_code(0, 0x8100);
    return ip_frame(packet, protocol, start.view(), {}, packet.data);
  }
  // The error quotes an empty datagram between the two ports.
  const Bytes refused = ip_frame({.from = packet.to, .to = packet.from, .ipv6 = packet.ipv6}, kUdp,
                                 Writer<6>().u16(packet.to.port).u16(packet.from.port).u16(8).view(), {}, {});
  return ip_frame(packet, protocol, type_and_code(0x0303, 0x0104).view(), Writer<4>().u32(0).view(),
                  ByteView(refused).subspan(kEthernetSize));
}

Bytes datagram_frame(const PacketInfo& packet) {
  if (packet.protocol == Protocol::kIpx) return ipx_frame(packet, packet.ipx_type, {});
  if (packet.protocol == Protocol::kEcho) return icmp_frame(packet);
  Writer<6> head;
  const ByteView data = packet.data.first(std::min(packet.data.size(), lan::kMaxDatagram));
  head.u16(packet.from.port).u16(packet.to.port).u16(static_cast<uint16_t>(8 + data.size()));
  return ip_frame(packet, kUdp, head.view(), {}, data);
}

uint8_t tcp_flags(Kind kind) {
  switch (kind) {
    case Kind::kSyn: return 0x02;
    case Kind::kSynAck: return 0x12;
    case Kind::kFin: return 0x11;
    case Kind::kRst: return 0x14;
    default: return 0x18;
  }
}

}  // namespace

Bytes Capture::file_header() {
  constexpr uint32_t kEthernet = 1;
  Bytes header;  // magic, version 2.4, time zone, accuracy, snapshot length, link type
  LittleWriter(header).u32(0xA1B2C3D4).u16(2).u16(4).u32(0).u32(0).u32(256 * kKiB).u32(kEthernet);
  return header;
}

Bytes Capture::record(const PacketInfo& packet, Duration time) {
  constexpr int64_t kMillion = 1'000'000;
  const Bytes frame = packet.is_stream() ? stream_frame(packet) : datagram_frame(packet);
  const auto size = static_cast<uint32_t>(frame.size());
  Bytes bytes;
  LittleWriter writer(bytes);
  writer.u32(static_cast<uint32_t>(time.count() / kMillion))
      .u32(static_cast<uint32_t>(time.count() % kMillion));
  writer.u32(size).u32(size).bytes(frame);
  return bytes;
}

Bytes Capture::stream_frame(const PacketInfo& packet) {
  if (flows_.size() >= 2 * kMaxStreams) flows_.erase(flows_.begin(), std::next(flows_.begin(), 2));
  const Key forward{packet.protocol, packet.ipv6, packet.from, packet.to};
  const Key reverse{packet.protocol, packet.ipv6, packet.to, packet.from};
  Flow& flow = flows_[forward];
  const Flow other = flows_[reverse];
  const bool is_data = packet.kind == Kind::kData;
  Writer<20> head;
  Bytes frame;
  if (packet.protocol == Protocol::kTcp) {
    head.u16(packet.from.port)
        .u16(packet.to.port)
        .u32(flow.next)
        .u32(packet.kind == Kind::kSyn ? 0 : other.next);
    head.u8(0x50).u8(tcp_flags(packet.kind)).u16(UINT16_MAX);  // data offset, flags, window
    frame = ip_frame(packet, kTcp, head.view(), Writer<2>().u16(0).view(), packet.data);
    flow.next += is_data ? static_cast<uint32_t>(packet.data.size()) : 1;
  } else {
    // SPX header: control (0x40 ACK wanted, 0x80 system), type (0xFE end), both ids, sequence, ACK, window.
    const bool ends = packet.kind == Kind::kFin || packet.kind == Kind::kRst;
    head.u8(is_data || ends ? 0x40 : 0x80).u8(ends ? 0xFE : 0).u16(packet.from.port);
    head.u16(packet.kind == Kind::kSyn ? UINT16_MAX : packet.to.port).u16(static_cast<uint16_t>(flow.next));
    head.u16(static_cast<uint16_t>(other.next)).u16(static_cast<uint16_t>(other.next));
    frame = ipx_frame(packet, kSpxType, head.view());
    flow.next += is_data ? 1 : 0;
  }
  flow.has_ended = packet.kind == Kind::kFin;
  if (packet.kind == Kind::kRst || (flow.has_ended && other.has_ended)) {
    flows_.erase(forward);
    flows_.erase(reverse);
  }
  return frame;
}

}  // namespace relan::diagnostics
