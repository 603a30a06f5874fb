// Reads and writes bencoding (BEP 3). A value is passed around in its encoded form, so nothing is copied.
#pragma once

#include <optional>
#include <string>

#include "core/bytes/bytes.h"

namespace relan::dht::bencode {

inline constexpr int kMaxDepth = 8;

// Whether `encoded` is exactly one value, nested at most kMaxDepth deep.
bool is_valid(ByteView encoded);
// Returns the encoded value of `key`. The result is empty if there is no such key, or no dictionary.
ByteView find(ByteView dictionary, std::string_view key);
// Returns the contents of a string. The result is empty for any other value.
ByteView as_string(ByteView encoded);
// Returns nullopt for anything but an integer from 0 to INT64_MAX.
std::optional<uint64_t> as_integer(ByteView encoded);

inline std::string string(ByteView bytes) {
  return std::to_string(bytes.size()).append(":").append(text_of(bytes));
}
inline std::string integer(uint64_t value) { return std::string("i").append(std::to_string(value)) + 'e'; }

}  // namespace relan::dht::bencode
