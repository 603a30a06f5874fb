#pragma once

#include <sys/types.h>
// After the types, for macOS.
#include <sys/random.h>

#include <array>

#include "os/fd.h"
#include "wire/reader.h"

namespace relan::os {

// From the kernel's generator, so fit for secrets. Up to 256 bytes always come in one call.
template <size_t Size>
std::array<uint8_t, Size> random_bytes() {
  static_assert(Size <= 256);
  std::array<uint8_t, Size> bytes{};
  check(getentropy(bytes.data(), bytes.size()), "get random numbers");
  return bytes;
}

inline uint64_t random_number() {
  const auto bytes = random_bytes<sizeof(uint64_t)>();
  return Reader(bytes).u64();
}

}  // namespace relan::os
