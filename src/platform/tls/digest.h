// Base64, SHA-1 and HMAC-SHA-256, implemented by OpenSSL or, on Windows, by the system.
#pragma once

#include <array>
#include <string>

#include "core/bytes/bytes.h"

namespace relan::link {

std::string base64(ByteView bytes);
std::array<uint8_t, 20> sha1(ByteView bytes);
std::array<uint8_t, 32> hmac_sha256(ByteView key, ByteView bytes);

// Constant-time comparison. Comparing HMACs also hides the secret's length.
inline bool constant_time_equals(std::string_view given, std::string_view secret) {
  const auto actual = hmac_sha256(bytes_of(secret), bytes_of(given));
  const auto expected = hmac_sha256(bytes_of(secret), bytes_of(secret));
  volatile int difference = 0;
  for (size_t i = 0; i < actual.size(); ++i) difference = difference | (actual[i] ^ expected[i]);
  return difference == 0;
}

}  // namespace relan::link
