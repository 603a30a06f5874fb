#include "support/bytes.h"

#include <charconv>

#include "core/bytes/text.h"
#include "support/random.h"

namespace relan::test {

Bytes hex(std::string_view text) {
  Bytes bytes;
  while (!text.empty()) {
    const std::string_view word = take_until(text, ' ');
    if (word.empty()) continue;
    const auto* const end = std::to_address(word.end());
    require(word.size() == 2 && std::from_chars(&word.front(), end, bytes.emplace_back(), 16).ptr == end);
  }
  return bytes;
}

std::string spaced(ByteView bytes) {
  std::string text;
  for (const uint8_t& byte : bytes) text.append(text.empty() ? "" : " ").append(to_hex({&byte, 1}));
  return text;
}

Bytes join(Parts parts) {
  Bytes bytes;
  for (const ByteView part : parts) bytes.insert(bytes.end(), part.begin(), part.end());
  return bytes;
}

Bytes noise(size_t size, uint64_t seed) { return Random(seed).bytes(size); }

}  // namespace relan::test
