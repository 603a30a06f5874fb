// Cryptographically secure random numbers from the operating system.
#pragma once

#include <array>

#include "core/bytes/reader.h"

namespace relan::os {

// Fills at most 256 bytes.
void fill_random(MutableBytes bytes);

template <size_t Size>
std::array<uint8_t, Size> random_bytes() {
  static_assert(Size <= 256);
  std::array<uint8_t, Size> bytes{};
  fill_random(bytes);
  return bytes;
}

inline uint64_t random_number() {
  const auto bytes = random_bytes<sizeof(uint64_t)>();
  return Reader(bytes).u64();
}

}  // namespace relan::os
