// Encodes WebSocket frames (RFC 6455, section 5).
#pragma once

#include <array>
#include <optional>

#include "core/bytes/byte_queue.h"
#include "core/bytes/writer.h"

namespace relan::websocket {

enum class Opcode : uint8_t { kContinuation = 0, kText = 1, kBinary = 2, kClose = 8, kPing = 9, kPong = 10 };

enum class CloseCode : uint16_t {
  kNone = 0,  // a Close frame with no status
  kNormal = 1000,
  kGoingAway = 1001,
  kProtocolError = 1002,
  kBadText = 1007,
  kPolicy = 1008,
  kTooLarge = 1009,
  kTryAgainLater = 1013,
  // relan's own codes
  kRemoved = 4000,    // the operator removed the member
  kOverShare = 4001,  // the member's address held more than its share of the relay
};

using Mask = std::array<uint8_t, 4>;

inline constexpr size_t kMaxHeaderSize = 14;
inline constexpr size_t kMaxControlSize = 125;

// Writes the header of an unfragmented frame. The caller appends the masking key, if any.
template <size_t Capacity>
void write_header(Writer<Capacity>& out, Opcode opcode, size_t length, bool masked = false) {
  const uint8_t mask_bit = masked ? 0x80 : 0;
  out.u8(0x80 | static_cast<uint8_t>(opcode));
  if (length < 126) {
    out.u8(mask_bit | static_cast<uint8_t>(length));
  } else if (length <= 0xFFFF) {
    out.u8(mask_bit | 126).u16(static_cast<uint16_t>(length));
  } else {
    out.u8(mask_bit | 127).u64(length);
  }
}

// XORs `from` with the mask into `to`, which may alias it. `offset` is the position of `from` in the payload.
void copy_masked(ByteView from, uint8_t* to, Mask mask, size_t offset = 0);

// Appends one whole frame. A client must pass a mask; a server must not.
void append_frame(ByteQueue& out, Opcode opcode, ByteView payload, std::optional<Mask> mask = std::nullopt);

Writer<2> close_payload(CloseCode code);

}  // namespace relan::websocket
