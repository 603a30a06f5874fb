// The cryptographic primitives of keyed rooms. Each is a thin wrapper around libsodium.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "core/bytes/bytes.h"

namespace relan::crypto {

inline constexpr size_t kKeySize = 32;
inline constexpr size_t kTagSize = 16;

// Fills at most 256 bytes with cryptographically secure random numbers.
using RandomBytes = std::function<void(MutableBytes)>;

void wipe(MutableBytes bytes);
// Compares in constant time.
bool equal(ByteView a, ByteView b);

// Secret bytes, which the destructor overwrites.
template <size_t Size>
struct Secret : std::array<uint8_t, Size> {
  Secret() : std::array<uint8_t, Size>{} {}
  // Copies the first `Size` bytes.
  explicit Secret(ByteView source) : Secret() {
    require(source.size() >= Size);
    std::copy_n(source.begin(), Size, this->begin());
  }
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret() { wipe(*this); }
};

using Key = Secret<kKeySize>;
using Digest = Secret<64>;
using PublicKey = std::array<uint8_t, 32>;
using Signature = std::array<uint8_t, 64>;

// BLAKE2b-512.
Digest hash(Parts input);
// BLAKE2b-256 of `label` and `input`, keyed with `key` (at most 64 bytes).
Key derive(ByteView key, std::string_view label, Parts input = {});

// ChaCha20-Poly1305, with Noise's encoding of the nonce. A key must never seal twice with one nonce.
// seal() encrypts `text` in place. The last kTagSize bytes of `text` are the space for the tag.
void seal(const Key& key, uint64_t nonce, ByteView associated, MutableBytes text);
// Decrypts into `plain`, which must be kTagSize shorter than `sealed`. Returns false for a forgery.
[[nodiscard]] bool open(const Key& key, uint64_t nonce, ByteView associated, ByteView sealed,
                        MutableBytes plain);

// An X25519 key pair.
struct KeyPair {
  static KeyPair of(const Key& private_key);

  // Diffie-Hellman. Returns nullopt for a public key of low order.
  [[nodiscard]] std::optional<Key> agree(const PublicKey& other) const;

  Key private_key;
  PublicKey public_key{};
};

// An Ed25519 key pair.
class SigningKey {
 public:
  explicit SigningKey(const Key& seed);

  [[nodiscard]] Signature sign(ByteView message) const;
  [[nodiscard]] const PublicKey& public_key() const { return public_key_; }

 private:
  Secret<64> private_key_;
  PublicKey public_key_{};
};

[[nodiscard]] bool verify(const PublicKey& signer, ByteView message, const Signature& signature);

}  // namespace relan::crypto
