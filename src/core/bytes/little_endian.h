// Reads and writes the little-endian fields of game protocols. A blob is a 16-bit length and that many bytes.
#pragma once

#include <algorithm>

#include "core/bytes/reader.h"

namespace relan {

// A read past the end returns zero and makes ok() false, so read every field and then check ok() once.
class LittleReader {
 public:
  explicit LittleReader(ByteView bytes) : reader_(bytes) {}

  uint8_t u8() { return reader_.u8(); }
  uint16_t u16() { return static_cast<uint16_t>(number(2)); }
  uint32_t u32() { return number(4); }

  // `width` is at most 4 bytes.
  uint32_t number(size_t width) {
    uint32_t value = 0;
    uint32_t shift = 0;
    for (const uint8_t byte : bytes(width)) value |= uint32_t{byte} << (8 * shift++);
    return value;
  }

  ByteView bytes(size_t count) { return reader_.bytes(count); }
  ByteView rest() { return reader_.rest(); }

  // A blob longer than `max_size` makes ok() false.
  ByteView blob(size_t max_size) {
    const size_t size = u16();
    return bytes(size <= max_size ? size : SIZE_MAX);
  }

  [[nodiscard]] size_t remaining() const { return reader_.remaining(); }
  [[nodiscard]] bool ok() const { return reader_.ok(); }

 private:
  Reader reader_;
};

// Appends to a buffer, which must outlive the writer.
class LittleWriter {
 public:
  explicit LittleWriter(Bytes& output) : output_(output) {}

  LittleWriter& u8(uint8_t value) { return number(value, 1); }
  LittleWriter& u16(uint16_t value) { return number(value, 2); }
  LittleWriter& u32(uint32_t value) { return number(value, 4); }

  LittleWriter& number(uint32_t value, size_t width) {
    for (size_t i = 0; i < width; ++i) output_.push_back(static_cast<uint8_t>(value >> (8 * i)));
    return *this;
  }

  LittleWriter& bytes(ByteView value) {
    // insert() would trigger a false warning in GCC 12.
    output_.resize(output_.size() + value.size());
    std::ranges::copy_backward(value, output_.end());
    return *this;
  }

  LittleWriter& blob(ByteView value) {
    require(value.size() <= UINT16_MAX);
    return u16(static_cast<uint16_t>(value.size())).bytes(value);
  }

 private:
  Bytes& output_;
};

}  // namespace relan
