// The Noise Protocol Framework (revision 34), with 25519, ChaChaPoly and BLAKE2b, for the three patterns that
// relan uses. The names are those of the specification.
#pragma once

#include "core/crypto/crypto.h"

namespace relan::crypto {

class NoiseHandshake {
 public:
  enum class Pattern : uint8_t {
    kNX,      // -> e    <- e, ee, s, es
    kKpsk0,   // -> psk, e, es, ss    Both static keys are known in advance.
    kNNpsk0,  // -> psk, e    <- e, ee
  };

  // Set only the keys that the pattern needs from this side.
  struct Options {
    Pattern pattern = Pattern::kNX;
    bool initiator = false;
    ByteView prologue;
    KeyPair s;       // our static key
    KeyPair e;       // our ephemeral key
    PublicKey rs{};  // the other side's static key
    Key psk;
  };

  struct TransportKeys {
    Key to_responder;
    Key to_initiator;  // not for use after a one-way pattern
  };

  explicit NoiseHandshake(const Options& options);

  // Call these in the pattern's order. Each returns nullopt for a forgery or a weak key, after which the
  // handshake must be discarded. write() returns the message, and read() returns its payload.
  std::optional<Bytes> write(ByteView payload);
  std::optional<Bytes> read(ByteView message);

  // Valid after the last message.
  [[nodiscard]] TransportKeys split() const;
  [[nodiscard]] ByteView handshake_hash() const { return h_; }
  [[nodiscard]] const PublicKey& remote_static() const { return rs_; }

 private:
  enum class Token : uint8_t { kE, kS, kEe, kEs, kSs, kPsk };

  std::span<const Token> next_message();
  void mix_hash(ByteView data) { h_ = hash({h_, data}); }
  void mix_key(ByteView material, bool and_hash = false);
  void mix_ephemeral(const PublicKey& key);
  bool mix_secret(Token token);
  void encrypt_and_hash(ByteView plain, Bytes& message);
  std::optional<Bytes> decrypt_and_hash(ByteView sealed);

  Pattern pattern_;
  bool initiator_;
  KeyPair s_;
  KeyPair e_;
  PublicKey rs_;
  PublicKey re_{};
  Key psk_;
  Digest ck_;
  Digest h_;
  std::optional<Key> k_;
  uint64_t n_ = 0;
  size_t messages_ = 0;  // written or read so far
};

}  // namespace relan::crypto
