#include "core/crypto/noise.h"

#include <algorithm>

#include "core/bytes/reader.h"

namespace relan::crypto {
namespace {

// Noise specifies HMAC (RFC 2104) rather than BLAKE2b's keyed mode, and libsodium has HMAC only for SHA-2.
Digest hmac(const Digest& key, ByteView data, ByteView more = {}) {
  const auto padded = [&](uint8_t pad) {
    Secret<128> block;
    std::ranges::copy(key, block.begin());
    for (uint8_t& byte : block) byte ^= pad;
    return block;
  };
  return hash({padded(0x5C), hash({padded(0x36), data, more})});
}

std::array<Digest, 3> hkdf(const Digest& chaining_key, ByteView material) {
  const Digest key = hmac(chaining_key, material);
  std::array<Digest, 3> outputs;
  ByteView previous;
  uint8_t number = 0;
  for (Digest& output : outputs) {
    output = hmac(key, previous, {&++number, 1});
    previous = output;
  }
  return outputs;
}

}  // namespace

NoiseHandshake::NoiseHandshake(const Options& options)
    : pattern_(options.pattern),
      initiator_(options.initiator),
      s_(options.s),
      e_(options.e),
      rs_(options.rs),
      psk_(options.psk) {
  static constexpr std::array<std::string_view, 3> kNames{"Noise_NX_25519_ChaChaPoly_BLAKE2b",
                                                          "Noise_Kpsk0_25519_ChaChaPoly_BLAKE2b",
                                                          "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2b"};
  std::ranges::copy(bytes_of(kNames[static_cast<size_t>(pattern_)]), h_.begin());
  ck_ = h_;
  mix_hash(options.prologue);
  if (pattern_ != Pattern::kKpsk0) return;
  mix_hash(initiator_ ? s_.public_key : rs_);
  mix_hash(initiator_ ? rs_ : s_.public_key);
}

std::span<const NoiseHandshake::Token> NoiseHandshake::next_message() {
  static constexpr std::array kNxFirst{Token::kE};
  static constexpr std::array kNxSecond{Token::kE, Token::kEe, Token::kS, Token::kEs};
  static constexpr std::array kOneWay{Token::kPsk, Token::kE, Token::kEs, Token::kSs};
  static constexpr std::array kNnFirst{Token::kPsk, Token::kE};
  static constexpr std::array kNnSecond{Token::kE, Token::kEe};
  ++messages_;
  require(messages_ <= (pattern_ == Pattern::kKpsk0 ? 1U : 2U));
  if (pattern_ == Pattern::kKpsk0) return kOneWay;
  if (pattern_ == Pattern::kNNpsk0) return messages_ == 1 ? kNnFirst : kNnSecond;
  return messages_ == 1 ? std::span<const Token>(kNxFirst) : kNxSecond;
}

std::optional<Bytes> NoiseHandshake::write(ByteView payload) {
  Bytes message;
  for (const Token token : next_message()) {
    if (token == Token::kE) {
      message.assign(e_.public_key.begin(), e_.public_key.end());  // `e` starts each of our messages
      mix_ephemeral(e_.public_key);
    } else if (token == Token::kS) {
      encrypt_and_hash(s_.public_key, message);
    } else if (!mix_secret(token)) {
      return std::nullopt;
    }
  }
  encrypt_and_hash(payload, message);
  return message;
}

std::optional<Bytes> NoiseHandshake::read(ByteView message) {
  Reader reader(message);
  for (const Token token : next_message()) {
    if (token == Token::kE) {
      re_ = reader.array<sizeof re_>();
      mix_ephemeral(re_);
    } else if (token == Token::kS) {
      const auto key = decrypt_and_hash(reader.bytes(sizeof rs_ + kTagSize));
      if (!key) return std::nullopt;
      rs_ = Reader(*key).array<sizeof rs_>();
    } else if (!mix_secret(token)) {
      return std::nullopt;
    }
  }
  return reader.ok() ? decrypt_and_hash(reader.rest()) : std::nullopt;
}

NoiseHandshake::TransportKeys NoiseHandshake::split() const {
  const auto outputs = hkdf(ck_, {});
  return {Key(ByteView(outputs[0])), Key(ByteView(outputs[1]))};
}

void NoiseHandshake::mix_key(ByteView material, bool and_hash) {
  const auto outputs = hkdf(ck_, material);
  ck_ = outputs[0];
  if (and_hash) mix_hash(outputs[1]);
  k_.emplace(ByteView(outputs[and_hash ? 2 : 1]));
  n_ = 0;
}

void NoiseHandshake::mix_ephemeral(const PublicKey& key) {
  mix_hash(key);
  if (pattern_ != Pattern::kNX) mix_key(key);
}

// Handles the PSK and the Diffie-Hellman tokens.
bool NoiseHandshake::mix_secret(Token token) {
  if (token == Token::kPsk) {
    mix_key(psk_, /*and_hash=*/true);
    return true;
  }
  const bool own_static = token == Token::kSs || (token == Token::kEs && !initiator_);
  const bool remote_static = token == Token::kSs || (token == Token::kEs && initiator_);
  const auto shared = (own_static ? s_ : e_).agree(remote_static ? rs_ : re_);
  if (shared) mix_key(*shared);
  return shared.has_value();
}

void NoiseHandshake::encrypt_and_hash(ByteView plain, Bytes& message) {
  const size_t start = message.size();
  message.resize(start + plain.size() + (k_ ? kTagSize : 0));
  const MutableBytes text = MutableBytes(message).subspan(start);
  std::ranges::copy(plain, text.begin());
  if (k_) seal(*k_, n_++, h_, text);
  mix_hash(text);
}

std::optional<Bytes> NoiseHandshake::decrypt_and_hash(ByteView sealed) {
  Bytes plain(sealed.begin(), sealed.end());
  if (k_) {
    plain.resize(plain.size() - std::min(plain.size(), kTagSize));
    if (!open(*k_, n_++, h_, sealed, plain)) return std::nullopt;
  }
  mix_hash(sealed);
  return plain;
}

}  // namespace relan::crypto
