#pragma once

#include "core/room/protocol.h"
#include "core/transport/broadcast_keys.h"

namespace relan::transport {

// The handshake with one peer of a keyed room, and the keys and counters of the reliable messages to and from
// that peer.
//
// Each side runs one Noise Kpsk0 handshake for its own direction. The static keys are the two prekeys, which
// the relay has passed on. The pattern has a single message, so we can send to a peer as soon as it has
// joined.
class PeerKeys {
 public:
  // Our side of the handshakes with all peers.
  struct Self {
    room::Index index = 0;
    crypto::KeyPair prekey;
    crypto::Key psk;
  };

  // Our keys for ordered and for bulk broadcasts, which the handshake carries.
  using SharedKeys = std::array<BroadcastKeys, 2>;

  // A handshake starts with this much of its receiver's prekey.
  static constexpr size_t kReceiverIdSize = 8;
  // Each handshake for us costs two Diffie-Hellman operations, so a peer gets only this many attempts.
  static constexpr size_t kMaxAttempts = 16;

  // `was_here` means that the peer joined before we did.
  PeerKeys(room::Index index, const crypto::PublicKey& prekey, bool was_here)
      : index_(index), prekey_(prekey), was_here_(was_here) {}

  // Returns our handshake message, or nullopt if the peer's prekey is weak. `ephemeral` must be random.
  std::optional<Bytes> write_handshake(const Self& self, const crypto::Key& ephemeral,
                                       const SharedKeys& shared);
  // Whether a handshake message names our prekey, and not that of an earlier member with our index.
  static bool is_for(const Self& self, ByteView message);
  // Returns false unless the message is the peer's handshake for us.
  bool read_handshake(const Self& self, ByteView message);

  // Whether messages of the type are reliable and for one peer.
  static bool is_unicast(paths::SealedType type);
  // Needs is_unicast(type). Returns the message, which is stored in `buffer`.
  ByteView seal(paths::SealedType type, Parts plain, ByteQueue& buffer);
  // Takes such a message, or a broadcast. Needs receive_key(). After kAccepted, `buffer` has the plaintext.
  Opened open(ByteView message, ByteQueue& buffer);

  // Whether a broadcast from the peer has to wait for the peer's handshake. A peer that joined after us sends
  // its handshake first.
  [[nodiscard]] bool is_handshake_awaited() const { return was_here_ && !receive_key_; }
  [[nodiscard]] const crypto::Key& send_key() const { return send_key_; }
  // Empty until the peer's handshake has arrived.
  [[nodiscard]] const std::optional<crypto::Key>& receive_key() const { return receive_key_; }

 private:
  struct Counters {
    uint64_t sent = 0;
    uint64_t received = 0;
  };

  static constexpr std::array kUnicastTypes{paths::SealedType::kOrdered, paths::SealedType::kBulk,
                                            paths::SealedType::kAddresses, paths::SealedType::kOrderedKey,
                                            paths::SealedType::kBulkKey};

  Counters& counters_of(paths::SealedType type);

  room::Index index_;
  crypto::PublicKey prekey_;
  bool was_here_;
  size_t attempts_ = 0;
  crypto::Key send_key_;
  std::optional<crypto::Key> receive_key_;
  std::array<Counters, kUnicastTypes.size()> counters_;
  std::array<BroadcastReceiver, 2> broadcasts_;  // as in SharedKeys
};

}  // namespace relan::transport
