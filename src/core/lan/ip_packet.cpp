#include "core/lan/ip_packet.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::lan {
namespace {

// The first byte of the frame's data.
constexpr uint8_t kIpv6Flag = 0x80;
constexpr uint8_t kTtlFlag = 0x40;
constexpr uint8_t kTypeMask = 0x3F;

bool is_well_formed(const IpPacket& packet) {
  switch (packet.type) {
    case IpPacket::Type::kUdp: return true;
    case IpPacket::Type::kPortUnreachable: return !is_group(packet.ip.to) && packet.data.empty();
    case IpPacket::Type::kEchoReply:
      if (is_group(packet.ip.to)) return false;
      [[fallthrough]];
    case IpPacket::Type::kEchoRequest: return packet.ip.ipv6 && packet.data.size() >= kEchoIdSize;
  }
  return false;
}

}  // namespace

std::optional<Ipv4> owner_of(const Ipv6& address) {
  const Ipv4 owner = ipv4(address[10], address[13], address[14], address[15]);
  return link_local_of(owner) == address ? std::optional(owner) : std::nullopt;
}

std::string ipv6_text(const Ipv6& address) {
  std::string text = ":";
  for (Reader reader(address); reader.remaining() > 0;) {
    const std::string digits = to_hex(reader.bytes(2));
    text.append(digits, std::min<size_t>(digits.find_first_not_of('0'), 3)).append(":");
  }
  // "::" replaces the first of the longest runs of two or more zeros.
  for (std::string_view zeros = ":0:0:0:0:0:0:0:0:"; zeros.size() >= 5; zeros.remove_suffix(2)) {
    if (const size_t start = text.find(zeros); start != std::string::npos) {
      text.replace(start, zeros.size(), "::");
      break;
    }
  }
  if (!text.ends_with("::")) text.pop_back();
  return text.starts_with("::") ? text : text.substr(1);
}

Head encode_ip(const IpPacket& packet) {
  const IpHeader& ip = packet.ip;
  const bool has_ttl = ip.effective_ttl() != ip.default_ttl();
  // A member without kFullIp takes 10.0.0.255 for another member's address, and reports no unknown kind.
  Head head = encode(
      {is_group(ip.to) ? kSubnetBroadcast : ip.to, packet.destination_port, packet.source_port, Kind::kIp});
  head.u8(static_cast<uint8_t>(static_cast<uint8_t>(packet.type) | (ip.ipv6 ? kIpv6Flag : 0) |
                               (has_ttl ? kTtlFlag : 0)));
  if (has_ttl) head.u8(ip.effective_ttl());
  if (!is_group(ip.to)) return head;
  return ip.ipv6 ? head.bytes(ip.group) : head.u32(ip.to.value);
}

std::optional<IpPacket> parse_ip(Ipv4 from, const Frame& frame, ByteView body) {
  Reader reader(frame.data);
  const uint8_t flags = reader.u8();
  IpPacket packet{.type = static_cast<IpPacket::Type>(flags & kTypeMask),
                  .ip = {.from = from, .to = frame.header.destination, .ipv6 = (flags & kIpv6Flag) != 0},
                  .source_port = frame.header.source_port,
                  .destination_port = frame.header.destination_port};
  IpHeader& ip = packet.ip;
  if ((flags & kTtlFlag) != 0) ip.ttl = reader.u8();
  if (ip.to != kSubnetBroadcast) {
    if (!index_of(ip.to)) return std::nullopt;
  } else if (ip.ipv6) {
    ip.group = reader.array<sizeof(Ipv6)>();
    if (!is_group(ip.group)) return std::nullopt;
  } else {
    ip.to = {reader.u32()};
    if (!is_group(ip.to)) return std::nullopt;
  }
  packet.data = body.empty() ? reader.rest() : body;
  if (!reader.ok() || packet.data.size() > kMaxDatagram || !is_well_formed(packet)) return std::nullopt;
  return packet;
}

}  // namespace relan::lan
