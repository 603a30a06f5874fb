// The format of the encrypted messages between members of a keyed room: an 8-byte header, the ciphertext and
// a tag. The header is the nonce. Its first byte is the message's type, and each type has its own counter.
#pragma once

#include "core/bytes/byte_queue.h"
#include "core/bytes/reader.h"
#include "core/bytes/writer.h"
#include "core/crypto/crypto.h"

namespace relan::paths {

enum class SealedType : uint8_t {
  kHandshake = 0xD0,  // has no header; see transport/peer_keys.h
  kOrdered = 0xD1,
  kBulk = 0xD2,
  kOrderedBroadcast = 0xD3,
  kBulkBroadcast = 0xD4,
  kAddresses = 0xD5,   // the sender's candidate addresses
  kLinkFrames = 0xD6,  // frames (frames.h) over the link
  kUdpFrames = 0xD7,   // frames over a UDP path
  kProbe = 0xD8,       // tests a UDP path
  kOrderedKey = 0xD9,  // the sender's new key for kOrderedBroadcast
  kBulkKey = 0xDA,     // and for kBulkBroadcast
};

inline constexpr size_t kSealedHeader = 8;
inline constexpr size_t kSealedOverhead = kSealedHeader + crypto::kTagSize;

struct SealedHeader {
  static SealedHeader of(ByteView message) {
    const uint64_t nonce = Reader(message).u64();
    return {static_cast<SealedType>(nonce >> 56), nonce << 8 >> 8};
  }

  [[nodiscard]] uint64_t nonce() const { return uint64_t{static_cast<uint8_t>(type)} << 56 | counter; }

  SealedType type = SealedType::kHandshake;
  uint64_t counter = 0;  // 56 bits
};

// Returns the message, which is stored in `buffer`.
inline ByteView seal(const crypto::Key& key, SealedHeader header, Parts plain, ByteQueue& buffer) {
  buffer.clear();
  const MutableBytes message = buffer.extend(total_size(plain) + kSealedOverhead);
  auto end = std::ranges::copy(Writer<8>().u64(header.nonce()).view(), message.begin()).out;
  for (const ByteView part : plain) end = std::copy(part.begin(), part.end(), end);
  crypto::seal(key, header.nonce(), {}, message.subspan(kSealedHeader));
  return message;
}

// Returns the plaintext, which is stored in `buffer`, or nullopt for a forgery.
inline std::optional<ByteView> open(const crypto::Key& key, ByteView message, ByteQueue& buffer) {
  if (message.size() < kSealedOverhead) return std::nullopt;
  buffer.clear();
  const MutableBytes plain = buffer.extend(message.size() - kSealedOverhead);
  if (!crypto::open(key, SealedHeader::of(message).nonce(), {}, message.subspan(kSealedHeader), plain))
    return std::nullopt;
  return plain;
}

}  // namespace relan::paths
