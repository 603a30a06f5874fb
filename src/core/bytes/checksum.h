// Non-cryptographic checksums.
#pragma once

#include "core/bytes/bytes.h"

namespace relan {

// The checksum of IP, UDP and TCP (RFC 1071). Only the last part may have an odd size.
inline uint16_t internet_checksum(Parts parts) {
  uint64_t sum = 0;
  for (const ByteView part : parts) {
    for (size_t i = 0; i < part.size(); ++i) sum += i % 2 == 0 ? uint64_t{part[i]} << 8 : part[i];
  }
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<uint16_t>(~sum);
}

inline uint32_t fnv1a(ByteView bytes) {
  uint32_t hash = 0x811C9DC5;
  for (const uint8_t byte : bytes) hash = (hash ^ byte) * 0x01000193;
  return hash;
}

}  // namespace relan
