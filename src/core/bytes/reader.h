#pragma once

#include <algorithm>
#include <array>

#include "core/bytes/bytes.h"

namespace relan {

// Reads big-endian fields from untrusted input. A read past the end returns zero or an empty view and makes
// ok() permanently false, so a parser reads all its fields and then checks once.
class Reader {
 public:
  explicit Reader(ByteView bytes) : rest_(bytes) {}

  uint8_t u8() { return static_cast<uint8_t>(number(1)); }
  uint16_t u16() { return static_cast<uint16_t>(number(2)); }
  uint32_t u32() { return static_cast<uint32_t>(number(4)); }
  uint64_t u64() { return number(8); }

  ByteView bytes(size_t count) {
    if (count > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <size_t Size>
  std::array<uint8_t, Size> array() {
    std::array<uint8_t, Size> copy{};
    std::ranges::copy(bytes(Size), copy.begin());
    return copy;
  }

  ByteView rest() { return bytes(rest_.size()); }
  void skip(size_t count) { bytes(count); }

  [[nodiscard]] size_t remaining() const { return rest_.size(); }
  [[nodiscard]] bool ok() const { return ok_; }

 private:
  uint64_t number(size_t width) {
    uint64_t value = 0;
    for (const uint8_t byte : bytes(width)) value = value << 8 | byte;
    return value;
  }

  ByteView rest_;
  bool ok_ = true;
};

}  // namespace relan
