// A frame of the LAN, as a trace, a capture or a hint needs it.
#pragma once

#include "core/bytes/time.h"
#include "core/lan/frame.h"

namespace relan::diagnostics {

struct PacketInfo {
  enum class Protocol : uint8_t { kUdp, kIpx, kTcp, kSpx, kEcho };

  // Nothing for a frame that is only between stations, or is malformed. The arguments are a lan::Watcher's.
  static std::optional<PacketInfo> of(Ipv4 from, bool is_ours, const lan::Frame& frame, ByteView body);

  [[nodiscard]] bool is_stream() const { return protocol == Protocol::kTcp || protocol == Protocol::kSpx; }
  // One line, which level 2 ends with up to kMaxTraced bytes in hex.
  [[nodiscard]] std::string trace(uint8_t level, Duration since_start) const;

  static constexpr size_t kMaxTraced = 2048;

  Protocol protocol = Protocol::kUdp;
  lan::Kind kind = lan::Kind::kUdp;  // of a stream's frame or an echo
  bool is_ours = false;
  Endpoint from;
  Endpoint to;
  uint8_t ipx_type = 0;
  ByteView data;
};

}  // namespace relan::diagnostics
