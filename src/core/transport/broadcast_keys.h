// The keys of reliable broadcasts in a keyed room. A sender encrypts each broadcast once, under a key of its
// own that it gives to every peer. Ordered and bulk broadcasts each have a sender and a receiver of their
// own.
//
// The sender replaces its key with a random one from time to time. So a new member cannot read earlier
// broadcasts from a recording, and a member that has left cannot read later ones.
#pragma once

#include "core/paths/sealed.h"

namespace relan::transport {

// What a sender gives to a new member, which also receives the broadcasts that were on their way when it
// joined. `previous` equals `current` if none of those can be under an earlier key.
struct BroadcastKeys {
  crypto::Key current;
  crypto::Key previous;
};

class BroadcastSender {
 public:
  BroadcastSender(paths::SealedType type, const crypto::Key& key) : type_(type), keys_{key, key} {}

  // Returns the message, which is stored in `buffer`.
  ByteView seal(Parts plain, ByteQueue& buffer);
  // Call forget_previous() between two calls. The caller must send the key to every peer.
  void replace_key(const crypto::Key& key);
  // Call once no member that joins from now on can receive a broadcast from before replace_key().
  void forget_previous() { keys_.previous = keys_.current; }

  [[nodiscard]] bool is_used() const { return is_used_; }
  [[nodiscard]] const BroadcastKeys& keys() const { return keys_; }

 private:
  paths::SealedType type_;
  BroadcastKeys keys_;
  uint64_t sent_ = 0;
  bool is_used_ = false;  // a broadcast has been sealed under the current key
};

// What became of a reliable message.
enum class Opened : uint8_t {
  kAccepted,
  kNewKey,  // accepted, and held the sender's next broadcast key, which is now in use
  kForged,
  kReplayed,
  kUnreadable,  // forged, or under a key that we never got. No later counter would show that it is missing
  kAfterGap,    // authentic, but an earlier message is missing
};

class BroadcastReceiver {
 public:
  BroadcastReceiver() = default;
  // `from_start` means that we were in the room before the sender's first broadcast.
  BroadcastReceiver(const BroadcastKeys& keys, bool from_start)
      : current_(keys.current),
        previous_(keys.previous),
        next_counter_(from_start ? std::optional<uint64_t>(0) : std::nullopt) {}

  // Stores the plaintext in `buffer`.
  Opened open(ByteView message, ByteQueue& buffer);
  void replace_key(const crypto::Key& key);

 private:
  crypto::Key current_;
  std::optional<crypto::Key> previous_;   // empty once the sender has used a later key
  std::optional<uint64_t> next_counter_;  // empty while any counter may come first
};

}  // namespace relan::transport
