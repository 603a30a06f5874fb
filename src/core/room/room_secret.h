#pragma once

#include <string>

#include "core/crypto/crypto.h"

namespace relan::room {

// The public key that a member uses for one membership, followed by a MAC that only a holder of the room's
// secret can make. The relay passes each member's prekey to the others.
using Prekey = std::array<uint8_t, sizeof(crypto::PublicKey) + crypto::kTagSize>;

// The one secret of a keyed room, which the invite holds. The room's name and its keys are derived from the
// secret. The secret itself is never sent.
class RoomSecret {
 public:
  static constexpr size_t kSize = 16;

  explicit RoomSecret(ByteView bytes) : bytes_(bytes) {}
  static RoomSecret generate(const crypto::RandomBytes& random);

  [[nodiscard]] ByteView bytes() const { return bytes_; }
  // The name by which the relay knows the room. The name contains the public half of signing_key().
  [[nodiscard]] std::string room_name() const;
  // Signs the proof with which a client joins or resumes.
  [[nodiscard]] crypto::SigningKey signing_key() const;
  // The pre-shared key of the handshake between members.
  [[nodiscard]] crypto::Key psk() const { return crypto::derive(bytes_, "relan psk"); }

  [[nodiscard]] Prekey certify(const crypto::PublicKey& key) const;
  // Returns the prekey's public key, if its MAC is valid.
  [[nodiscard]] std::optional<crypto::PublicKey> verify(ByteView prekey) const;

 private:
  crypto::Secret<kSize> bytes_;
};

// Returns the public key in the name of a keyed room, or nullopt for the name of a plain room.
std::optional<crypto::PublicKey> key_of_room(std::string_view room);

}  // namespace relan::room
