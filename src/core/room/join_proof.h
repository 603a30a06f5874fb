// The handshake between a relay and a client that joins or resumes a keyed room. The relay sends CHALLENGE,
// and the client answers with PROOF. The two are a Noise NX handshake, whose hash the client signs with the
// room's signing key. docs/contributors/protocol.md has the bytes.
#pragma once

#include <utility>

#include "core/crypto/noise.h"
#include "core/room/room_secret.h"

namespace relan::room {

// Authenticate the UDP packets between one member and the relay.
struct UdpKeys {
  crypto::Key to_relay;
  crypto::Key to_client;
};

// What the relay learns from a valid PROOF.
struct ProvenClient {
  crypto::PublicKey client_key{};  // the same on each link of one client; only that client may resume
  Prekey prekey{};
  UdpKeys udp_keys;
};

// The relay's side, for one link.
class JoinChallenge {
 public:
  // `ephemeral` must be random, and new for each link.
  JoinChallenge(const crypto::PublicKey& room_key, const crypto::Key& ephemeral);

  [[nodiscard]] ByteView message() const { return message_; }
  // Call only once. Returns nullopt unless `proof` answers this challenge with the room's key.
  std::optional<ProvenClient> verify(ByteView proof);

 private:
  crypto::PublicKey room_key_;
  crypto::NoiseHandshake handshake_;
  Bytes message_;
};

// The client's side, for all links of one client.
class JoinProver {
 public:
  // The private keys of a membership.
  struct MembershipKeys {
    crypto::KeyPair prekey;
    UdpKeys udp_keys;
  };

  JoinProver(const RoomSecret& secret, crypto::RandomBytes random)
      : secret_(secret), random_(std::move(random)) {}

  // Proves this key, in place of a random one, so that a relay can recognize the client. Call before
  // answer().
  void set_client_key(const crypto::Key& key) { client_key_ = crypto::KeyPair::of(key); }

  // Returns the PROOF, or nullopt if the message is not a valid CHALLENGE.
  std::optional<Bytes> answer(ByteView challenge);
  // Returns, once, the keys that the last PROOF offered. They apply if the relay answered with WELCOME.
  MembershipKeys take_keys() { return std::exchange(offered_, std::nullopt).value(); }

  // Returns a new random key. Call only after answer().
  crypto::Key make_key();
  [[nodiscard]] const RoomSecret& secret() const { return secret_; }

 private:
  RoomSecret secret_;
  crypto::RandomBytes random_;
  crypto::Key challenges_;  // a hash of all challenges so far
  uint64_t keys_made_ = 0;
  std::optional<crypto::KeyPair> client_key_;
  std::optional<MembershipKeys> offered_;
};

}  // namespace relan::room
