#include "core/diagnostics/packet_info.h"

#include "core/bytes/reader.h"

namespace relan::diagnostics {

using lan::Kind;

namespace {

PacketInfo info_of(const lan::IpPacket& packet, bool outbound) {
  using Type = lan::IpPacket::Type;
  PacketInfo info{
      .protocol = packet.type == Type::kUdp ? PacketInfo::Protocol::kUdp : PacketInfo::Protocol::kEcho,
      .outbound = outbound,
      .from = {packet.ip.from, packet.source_port},
      .to = {packet.ip.to, packet.destination_port},
      .data = packet.data,
      .ipv6 = packet.ip.ipv6,
      .group = packet.ip.group,
      .ttl = packet.ip.ttl,
      .port_unreachable = packet.type == Type::kPortUnreachable};
  if (packet.type == Type::kEchoRequest) info.kind = Kind::kEchoRequest;
  if (packet.type == Type::kEchoReply) info.kind = Kind::kEchoReply;
  return info;
}

}  // namespace

std::optional<PacketInfo> PacketInfo::of(Ipv4 from, bool outbound, const lan::Frame& frame, ByteView body) {
  const lan::Header& header = frame.header;
  if (header.kind == Kind::kIp) {
    const auto parsed = lan::parse_ip(from, frame, body);
    return parsed ? std::optional(info_of(*parsed, outbound)) : std::nullopt;
  }
  PacketInfo packet{.kind = header.kind,
                    .outbound = outbound,
                    .from = {from, header.source_port},
                    .to = {header.destination, header.destination_port}};
  Reader reader(frame.data);
  switch (header.kind) {
    case Kind::kUdp: break;
    case Kind::kGroupUdp: packet.to.address = {reader.u32()}; break;
    case Kind::kTypedIpx: packet.ipx_type = reader.u8(); [[fallthrough]];
    case Kind::kIpx: packet.protocol = Protocol::kIpx; break;
    case Kind::kEchoRequest:
    case Kind::kEchoReply: packet.protocol = Protocol::kEcho; break;
    case Kind::kSpx:
      packet.kind = static_cast<Kind>(reader.u8());
      packet.protocol = Protocol::kSpx;
      break;
    case Kind::kTcp6:
      packet.kind = static_cast<Kind>(reader.u8());
      packet.ipv6 = true;
      [[fallthrough]];
    default: packet.protocol = Protocol::kTcp;
  }
  packet.data = body.empty() ? reader.rest() : body;
  if (!reader.ok() || (packet.is_stream() && (packet.kind < Kind::kSyn || packet.kind > Kind::kRst)))
    return std::nullopt;
  if (packet.protocol == Protocol::kEcho && packet.data.size() < lan::kEchoIdSize) return std::nullopt;
  if (packet.is_stream() && packet.kind != Kind::kData) packet.data = {};
  return packet;
}

std::string PacketInfo::trace(uint8_t level, Duration since_start) const {
  constexpr std::array<const char*, 5> kProtocols{"UDP", "IPX", "TCP", "SPX", "ICMP"};
  constexpr std::array<const char*, 9> kKinds{"",     " SYN", " SYNACK",       "",           " FIN",
                                              " RST", "",     " echo request", " echo reply"};
  const auto format = [&](Endpoint end, const lan::Ipv6& address) {
    if (!ipv6) return protocol == Protocol::kEcho ? to_string(end.address) : to_string(end);
    const std::string text = lan::ipv6_text(address);
    return protocol == Protocol::kEcho ? text : "[" + text + "]:" + std::to_string(end.port);
  };
  const auto milliseconds = since_start.count() / 1000;
  std::string line =
      std::to_string(milliseconds / 1000) + "." + std::to_string(1000 + milliseconds % 1000).substr(1);
  line.append(outbound ? " out " : " in  ").append(kProtocols[static_cast<size_t>(protocol)]);
  line.append(" ").append(format(from, ip().ipv6_source()));
  line.append(" > ").append(format(to, ip().ipv6_destination()));
  if (port_unreachable) return line + " port " + std::to_string(from.port) + " unreachable";
  if (static_cast<size_t>(kind) < kKinds.size()) line += kKinds[static_cast<size_t>(kind)];
  if (!is_stream() || kind == Kind::kData)
    line.append(" ").append(std::to_string(data.size())).append(" bytes");
  if (level < 2 || data.empty()) return line;
  line.append(": ").append(to_hex(data.first(std::min(data.size(), kMaxTraced))));
  return data.size() > kMaxTraced ? line + "..." : line;
}

}  // namespace relan::diagnostics
