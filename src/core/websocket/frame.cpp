#include "core/websocket/frame.h"

#include <cstring>

namespace relan::websocket {

void copy_masked(ByteView from, uint8_t* to, Mask mask, size_t offset) {
  std::array<uint8_t, sizeof(uint64_t)> pattern{};
  for (size_t i = 0; i < pattern.size(); ++i) pattern[i] = mask[(offset + i) % mask.size()];
  uint64_t wide = 0;
  std::memcpy(&wide, pattern.data(), sizeof wide);

  size_t at = 0;
  for (; at + 2 * sizeof wide <= from.size(); at += 2 * sizeof wide) {
    std::array<uint64_t, 2> words{};
    std::memcpy(words.data(), from.data() + at, sizeof words);
    words = {words[0] ^ wide, words[1] ^ wide};
    std::memcpy(to + at, words.data(), sizeof words);
  }
  for (; at < from.size(); ++at) to[at] = from[at] ^ pattern[at % pattern.size()];
}

void append_frame(ByteQueue& out, Opcode opcode, ByteView payload, std::optional<Mask> mask) {
  Writer<kMaxHeaderSize> header;
  write_header(header, opcode, payload.size(), mask.has_value());
  if (!mask) {
    out.append({header.view(), payload});
    return;
  }
  out.append(header.bytes(*mask).view());
  copy_masked(payload, out.extend(payload.size()).data(), *mask);
}

Writer<2> close_payload(CloseCode code) {
  Writer<2> payload;
  if (code != CloseCode::kNone) payload.u16(static_cast<uint16_t>(code));
  return payload;
}

}  // namespace relan::websocket
