// Extracts UDP datagrams from the frames of a packet capture.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/reader.h"

namespace relan::diagnostics {

// The link-layer header that precedes IP.
enum class Framing : uint8_t { kNone, kLoopback, kEthernet, kLinuxCooked, kLinuxCooked2 };

struct CapturedUdp {
  Endpoint from;
  Endpoint to;
  size_t size = 0;  // from the UDP header. `data` is shorter if the frame was truncated or fragmented
  ByteView data;
};

// Returns nullopt unless the frame is UDP over IPv4. Ignores checksums, which may have been offloaded.
inline std::optional<CapturedUdp> find_udp(Framing framing, ByteView frame) {
  constexpr uint16_t kIp = 0x0800;
  Reader link(frame);
  constexpr std::array<size_t, 5> kBeforeType{0, 4, 12, 14, 0};  // bytes to skip, by Framing
  link.skip(kBeforeType[static_cast<size_t>(framing)]);
  uint16_t type = framing <= Framing::kLoopback ? kIp : link.u16();
  if (framing == Framing::kLinuxCooked2) link.skip(18);
  for (; type == 0x8100 || type == 0x88A8; type = link.u16()) link.skip(2);  // VLAN tags

  const uint8_t first = link.u8();  // IP version and header length
  link.skip(5);
  const bool is_later_piece = (link.u16() & 0x1FFF) != 0;  // a non-zero IP fragment offset
  const bool is_udp = (link.u16() & 0xFF) == 17;
  link.skip(2);
  CapturedUdp udp{.from = {{link.u32()}}, .to = {{link.u32()}}};
  if (type != kIp || first < 0x45 || first > 0x4F || is_later_piece || !is_udp) return std::nullopt;
  link.skip(size_t{4} * (first - 0x45U));
  udp.from.port = link.u16();
  udp.to.port = link.u16();
  const size_t size = link.u16();
  link.skip(2);
  if (!link.ok() || size < 8) return std::nullopt;
  udp.size = size - 8;
  udp.data = link.bytes(std::min(udp.size, link.remaining()));
  return udp;
}

}  // namespace relan::diagnostics
