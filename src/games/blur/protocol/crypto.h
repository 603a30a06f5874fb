// The ciphers and hashes that Blur's transport uses.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "core/bytes/bytes.h"

namespace relan::blur {

// Fills up to 256 bytes with what nobody can guess.
using Entropy = std::function<void(MutableBytes)>;

template <size_t Size>
using Block = std::array<uint8_t, Size>;

// The first bytes of `bytes`, and zeros if there are too few.
template <size_t Size>
Block<Size> block_of(ByteView bytes) {
  Block<Size> block{};
  std::ranges::copy(bytes.first(std::min(Size, bytes.size())), block.begin());
  return block;
}

template <size_t Size>
Block<Size> draw(const Entropy& entropy) {
  Block<Size> block{};
  entropy(block);
  return block;
}

// The original Tiger-192, not Tiger2.
Block<24> tiger(Parts parts);
Block<20> hmac_sha1(ByteView key, Parts parts);
// Whether `given` is how the HMAC starts. It takes the same time whatever the bytes.
bool is_signed(ByteView given, ByteView key, Parts parts);
// CBC, on whole blocks and in place.
void triple_des(bool encrypts, const Block<24>& key, const Block<8>& iv, MutableBytes bytes);

// On NIST P-224, in big-endian.
using Coordinate = Block<28>;

struct PublicKey {
  Coordinate x{};
  Coordinate y{};

  friend bool operator==(const PublicKey&, const PublicKey&) = default;
};

struct KeyPair {
  static KeyPair make(const Entropy& entropy);

  // The X of the shared point. Nothing if `theirs` is not on the curve.
  [[nodiscard]] std::optional<Coordinate> agree(const PublicKey& theirs) const;

  Coordinate scalar{};
  PublicKey shown;
};

bool is_on_curve(const PublicKey& key);

}  // namespace relan::blur
