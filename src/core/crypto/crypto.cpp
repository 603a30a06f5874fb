#include "core/crypto/crypto.h"

#include <sodium.h>

namespace relan::crypto {
namespace {

using Nonce = std::array<uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES>;

Nonce encode_nonce(uint64_t number) {
  Nonce nonce{};
  for (size_t i = 0; i < sizeof number; ++i) nonce[4 + i] = static_cast<uint8_t>(number >> (8 * i));
  return nonce;
}

// Lets libsodium select the code for this processor. In wasm there is no choice, and sodium_init() would only
// link in the random number generator.
void initialize() {
#ifndef __wasm__
  require(sodium_init() >= 0);
#endif
}

void blake2b(ByteView key, ByteView prefix, Parts input, MutableBytes output) {
  initialize();
  crypto_generichash_blake2b_state state;
  require(crypto_generichash_blake2b_init(&state, key.data(), key.size(), output.size()) == 0);
  crypto_generichash_blake2b_update(&state, prefix.data(), prefix.size());
  for (const ByteView part : input) crypto_generichash_blake2b_update(&state, part.data(), part.size());
  crypto_generichash_blake2b_final(&state, output.data(), output.size());
}

}  // namespace

void wipe(MutableBytes bytes) { sodium_memzero(bytes.data(), bytes.size()); }

bool equal(ByteView a, ByteView b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

Digest hash(Parts input) {
  Digest digest;
  blake2b({}, {}, input, digest);
  return digest;
}

Key derive(ByteView key, std::string_view label, Parts input) {
  Key derived;
  blake2b(key, bytes_of(label), input, derived);
  return derived;
}

void seal(const Key& key, uint64_t nonce, ByteView associated, MutableBytes text) {
  require(text.size() >= kTagSize);
  crypto_aead_chacha20poly1305_ietf_encrypt(text.data(), nullptr, text.data(), text.size() - kTagSize,
                                            associated.data(), associated.size(), nullptr,
                                            encode_nonce(nonce).data(), key.data());
}

bool open(const Key& key, uint64_t nonce, ByteView associated, ByteView sealed, MutableBytes plain) {
  return sealed.size() == plain.size() + kTagSize &&
         crypto_aead_chacha20poly1305_ietf_decrypt(plain.data(), nullptr, nullptr, sealed.data(),
                                                   sealed.size(), associated.data(), associated.size(),
                                                   encode_nonce(nonce).data(), key.data()) == 0;
}

KeyPair KeyPair::of(const Key& private_key) {
  initialize();
  KeyPair pair{private_key};
  require(crypto_scalarmult_curve25519_base(pair.public_key.data(), private_key.data()) == 0);
  return pair;
}

std::optional<Key> KeyPair::agree(const PublicKey& other) const {
  Key shared;
  if (crypto_scalarmult_curve25519(shared.data(), private_key.data(), other.data()) != 0) return std::nullopt;
  return shared;
}

SigningKey::SigningKey(const Key& seed) {
  crypto_sign_ed25519_seed_keypair(public_key_.data(), private_key_.data(), seed.data());
}

Signature SigningKey::sign(ByteView message) const {
  Signature signature{};
  crypto_sign_ed25519_detached(signature.data(), nullptr, message.data(), message.size(),
                               private_key_.data());
  return signature;
}

bool verify(const PublicKey& signer, ByteView message, const Signature& signature) {
  return crypto_sign_ed25519_verify_detached(signature.data(), message.data(), message.size(),
                                             signer.data()) == 0;
}

}  // namespace relan::crypto
