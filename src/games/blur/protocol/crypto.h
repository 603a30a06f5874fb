// The ciphers and hashes that Blur's transport uses.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "core/bytes/bytes.h"

namespace relan::blur {

// Fills a buffer of up to 256 bytes with cryptographically secure random data.
using Entropy = std::function<void(MutableBytes)>;

template <size_t Size>
using Block = std::array<uint8_t, Size>;

// Copies the first `Size` bytes, and pads with zeros if there are fewer.
template <size_t Size>
Block<Size> block_of(ByteView bytes) {
  Block<Size> block{};
  std::ranges::copy(bytes.first(std::min(Size, bytes.size())), block.begin());
  return block;
}

template <size_t Size>
Block<Size> random_block(const Entropy& entropy) {
  Block<Size> block{};
  entropy(block);
  return block;
}

// The original Tiger-192, not Tiger2.
Block<24> tiger(Parts parts);
Block<20> hmac_sha1(ByteView key, Parts parts);
// Returns whether `truncated_mac` is a prefix of the HMAC-SHA1. The comparison is constant-time.
bool verify_hmac(ByteView truncated_mac, ByteView key, Parts parts);
// 3DES-CBC in place. The size must be a multiple of 8.
void triple_des(bool encrypts, const Block<24>& key, const Block<8>& iv, MutableBytes bytes);

// A big-endian coordinate or scalar on NIST P-224.
using Coordinate = Block<28>;

struct PublicKey {
  Coordinate x{};
  Coordinate y{};

  friend bool operator==(const PublicKey&, const PublicKey&) = default;
};

struct KeyPair {
  static KeyPair make(const Entropy& entropy);

  // ECDH. Returns the X of the shared point, or nullopt if `theirs` is not on the curve.
  [[nodiscard]] std::optional<Coordinate> agree(const PublicKey& theirs) const;

  Coordinate scalar{};
  PublicKey public_key;
};

bool is_on_curve(const PublicKey& key);

}  // namespace relan::blur
