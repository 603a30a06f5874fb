// The byte types that every layer passes around.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace relan {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;
using MutableBytes = std::span<uint8_t>;

// A gather list: one message in pieces, so that prepending a header copies nothing.
using Parts = std::initializer_list<ByteView>;

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

// Aborts on a programming error; never use it for bad input. Unlike assert, it stays on in release builds.
inline void require(bool condition) {
  if (!condition) std::abort();
}

inline size_t total_size(Parts parts) {
  size_t size = 0;
  for (const ByteView part : parts) size += part.size();
  return size;
}

inline ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace relan
