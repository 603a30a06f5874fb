// From OpenSSL, or on Windows from the system.
#pragma once

#include <array>
#include <string>

#include "core/bytes/bytes.h"

namespace relan::link {

std::string base64(ByteView bytes);
std::array<uint8_t, 20> sha1(ByteView bytes);
std::array<uint8_t, 32> hmac_sha256(ByteView key, ByteView bytes);

// Constant-time comparison. It compares HMACs, so the time does not reveal the secret's length either.
inline bool is_same_secret(std::string_view given, std::string_view secret) {
  const auto one = hmac_sha256(bytes_of(secret), bytes_of(given));
  const auto other = hmac_sha256(bytes_of(secret), bytes_of(secret));
  volatile int difference = 0;
  for (size_t i = 0; i < one.size(); ++i) difference = difference | (one[i] ^ other[i]);
  return difference == 0;
}

}  // namespace relan::link
