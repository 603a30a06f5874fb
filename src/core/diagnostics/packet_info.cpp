#include "core/diagnostics/packet_info.h"

#include "core/bytes/reader.h"

namespace relan::diagnostics {

using lan::Kind;

std::optional<PacketInfo> PacketInfo::of(Ipv4 from, bool outbound, const lan::Frame& frame, ByteView body) {
  const lan::Header& header = frame.header;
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
  const auto format = [&](Endpoint end) {
    return protocol == Protocol::kEcho ? to_string(end.address) : to_string(end);
  };
  const auto milliseconds = since_start.count() / 1000;
  std::string line =
      std::to_string(milliseconds / 1000) + "." + std::to_string(1000 + milliseconds % 1000).substr(1);
  line.append(outbound ? " out " : " in  ").append(kProtocols[static_cast<size_t>(protocol)]);
  line.append(" ").append(format(from)).append(" > ").append(format(to));
  if (static_cast<size_t>(kind) < kKinds.size()) line += kKinds[static_cast<size_t>(kind)];
  if (!is_stream() || kind == Kind::kData)
    line.append(" ").append(std::to_string(data.size())).append(" bytes");
  if (level < 2 || data.empty()) return line;
  line.append(": ").append(to_hex(data.first(std::min(data.size(), kMaxTraced))));
  return data.size() > kMaxTraced ? line + "..." : line;
}

}  // namespace relan::diagnostics
