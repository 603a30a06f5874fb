#pragma once

#include <algorithm>
#include <array>

#include "core/bytes/bytes.h"

namespace relan {

// Builds a header or a small message of big-endian fields, without allocating. The format determines the
// capacity, so an overflow is a bug and aborts.
template <size_t Capacity>
class Writer {
 public:
  Writer& u8(uint8_t value) { return number(value, 1); }
  Writer& u16(uint16_t value) { return number(value, 2); }
  Writer& u32(uint32_t value) { return number(value, 4); }
  Writer& u64(uint64_t value) { return number(value, 8); }

  Writer& bytes(ByteView value) {
    require(value.size() <= Capacity - size_);
    std::copy(value.begin(), value.end(), buffer_.data() + size_);
    size_ += value.size();
    return *this;
  }

  [[nodiscard]] ByteView view() const { return {buffer_.data(), size_}; }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  Writer& number(uint64_t value, size_t width) {
    require(width <= Capacity - size_);
    while (width-- > 0) buffer_[size_++] = static_cast<uint8_t>(value >> (8 * width));
    return *this;
  }

  std::array<uint8_t, Capacity> buffer_{};
  size_t size_ = 0;
};

}  // namespace relan
