// A decoded LAN frame, as input for traces, captures and hints.
#pragma once

#include "core/bytes/time.h"
#include "core/lan/ip_packet.h"

namespace relan::diagnostics {

struct PacketInfo {
  enum class Protocol : uint8_t { kUdp, kIpx, kTcp, kSpx, kEcho };

  // `body`, if not empty, follows `frame.data`. Returns nullopt for a malformed, hello or credit frame.
  static std::optional<PacketInfo> of(Ipv4 from, bool outbound, const lan::Frame& frame, ByteView body);

  [[nodiscard]] bool is_stream() const { return protocol == Protocol::kTcp || protocol == Protocol::kSpx; }
  [[nodiscard]] lan::IpHeader ip() const { return {from.address, to.address, ipv6, group, ttl}; }
  // Formats one trace line. Level 2 appends up to kMaxTraced bytes in hex.
  [[nodiscard]] std::string trace(uint8_t level, Duration since_start) const;

  static constexpr size_t kMaxTraced = 2048;

  Protocol protocol = Protocol::kUdp;
  lan::Kind kind = lan::Kind::kUdp;  // meaningful for streams and echoes
  bool outbound = false;
  Endpoint from;
  Endpoint to;
  uint8_t ipx_type = 0;
  ByteView data;
  // In IPv6, `from` and `to` hold the members' IPv4 addresses, as in lan::IpHeader.
  bool ipv6 = false;
  lan::Ipv6 group{};
  std::optional<uint8_t> ttl;
  bool port_unreachable = false;  // an ICMP error, for `from.port`; the protocol is kEcho
};

}  // namespace relan::diagnostics
