// Parses and encodes DirectPlay addresses: a series of chunks, each a GUID, a 32-bit size and the data.
#pragma once

#include <array>
#include <optional>

#include "core/bytes/little_endian.h"

namespace relan::windows {

struct DpAddressChunk {
  std::array<uint8_t, 16> type{};
  ByteView data;
};

inline constexpr size_t kChunkHead = 20;  // bytes of the GUID and the size

inline std::optional<std::vector<DpAddressChunk>> parse_dp_address(ByteView address) {
  std::vector<DpAddressChunk> chunks;
  LittleReader reader(address);
  while (reader.remaining() > 0) {
    DpAddressChunk& chunk = chunks.emplace_back();
    std::ranges::copy(reader.bytes(chunk.type.size()), chunk.type.begin());
    chunk.data = reader.bytes(reader.u32());
  }
  return reader.ok() ? std::optional(std::move(chunks)) : std::nullopt;
}

inline Bytes encode_dp_address(std::span<const DpAddressChunk> chunks) {
  Bytes address;
  for (const DpAddressChunk& chunk : chunks)
    LittleWriter(address).bytes(chunk.type).u32(static_cast<uint32_t>(chunk.data.size())).bytes(chunk.data);
  return address;
}

}  // namespace relan::windows
