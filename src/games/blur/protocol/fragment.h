// Parses and encodes the plaintext of Blur's Data packet: one fragment of a game message.
#pragma once

#include <optional>

#include "core/bytes/little_endian.h"

namespace relan::blur {

struct Fragment {
  static constexpr size_t kHeaderSize = 10;
  static constexpr size_t kMaxPayload = 1024;
  static constexpr size_t kMaxMessage = UINT16_MAX - kHeaderSize;

  // The header holds the size twice. DataCipher uses this redundancy to detect a wrong decryption.
  static std::optional<Fragment> parse(ByteView packet) {
    LittleReader reader(packet);
    const size_t size = reader.u16();
    const uint8_t kind = reader.u8();  // bit 0: always set; bit 1: reliable; bits 2 to 7: channel
    const uint8_t message_type = reader.u8();
    const uint16_t size_and_flags = reader.u16();  // bit 0: unsequenced; bit 1: first; then the size
    const size_t total_size = reader.u16();
    const Fragment fragment{
        (kind & 2) != 0,           static_cast<uint8_t>(kind >> 2), message_type, (size_and_flags & 1) != 0,
        (size_and_flags & 2) != 0, total_size - kHeaderSize,        reader.u16(), reader.rest()};
    const bool fits = size + 2 == packet.size() && size_t{size_and_flags} >> 2 == packet.size() &&
                      total_size >= packet.size();
    if (!reader.ok() || (kind & 1) == 0 || !fits || fragment.payload.size() > kMaxPayload)
      return std::nullopt;
    return fragment;
  }

  [[nodiscard]] Bytes encode() const {
    require(payload.size() <= kMaxPayload && message_size <= kMaxMessage);
    const size_t size = kHeaderSize + payload.size();
    Bytes packet;
    LittleWriter writer(packet);
    writer.u16(static_cast<uint16_t>(size - 2)).u8(static_cast<uint8_t>(channel << 2 | (reliable ? 3 : 1)));
    writer.u8(type).u16(static_cast<uint16_t>(size << 2 | (first ? 2U : 0U) | (unsequenced ? 1U : 0U)));
    writer.u16(static_cast<uint16_t>(kHeaderSize + message_size)).u16(sequence).bytes(payload);
    return packet;
  }

  bool reliable = false;
  uint8_t channel = 0;
  uint8_t type = 0;          // of the message: a MessageId (messages.h)
  bool unsequenced = false;  // `sequence` is unused
  bool first = true;         // this fragment starts its message
  size_t message_size = 0;   // of the whole message, across all its fragments
  uint16_t sequence = 0;
  ByteView payload;
};

}  // namespace relan::blur
