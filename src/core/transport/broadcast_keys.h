// The keys of reliable broadcasts in a keyed room. A sender encrypts each broadcast once, under a key of its
// own that it gives to every peer. Ordered and bulk broadcasts each have a sender and a receiver of their
// own.
//
// The key changes with time, by a one-way function, so that a new member cannot read earlier broadcasts from
// a recording. A broadcast's counter is the key's epoch (8 bits) followed by the broadcast's number (48
// bits).
#pragma once

#include "core/paths/sealed.h"

namespace relan::transport {

struct BroadcastKey {
  static constexpr size_t kWireSize = 1 + crypto::kKeySize;

  void advance() {
    key = crypto::next_key(key);
    ++epoch;
  }

  uint8_t epoch = 0;
  crypto::Key key;
};

class BroadcastSender {
 public:
  BroadcastSender(paths::SealedType type, const crypto::Key& key)
      : type_(type), current_{0, key}, previous_(current_) {}

  // Returns the message, which is stored in `buffer`.
  ByteView seal(Parts plain, ByteQueue& buffer);
  // Moves to the next key, if the current one has been used. Call only while key_to_share() is current.
  void advance();
  // Call once no member that joins from now on can receive a broadcast from before advance().
  void forget_previous() { previous_ = current_; }

  [[nodiscard]] bool is_used() const { return is_used_; }
  // The key for a new member, which also receives the broadcasts that were on their way when it joined.
  [[nodiscard]] const BroadcastKey& key_to_share() const { return previous_; }

 private:
  paths::SealedType type_;
  BroadcastKey current_;
  BroadcastKey previous_;
  uint64_t sent_ = 0;
  bool is_used_ = false;  // a broadcast has been sealed under current_
};

// What became of a reliable message.
enum class Opened : uint8_t {
  kAccepted,
  kForged,
  kReplayed,
  kAfterGap,  // authentic, but an earlier message is missing
};

class BroadcastReceiver {
 public:
  BroadcastReceiver() = default;
  // `from_start` means that we were in the room before the sender's first broadcast.
  BroadcastReceiver(const BroadcastKey& key, bool from_start)
      : key_(key), next_number_(from_start ? std::optional<uint64_t>(0) : std::nullopt) {}

  // Stores the plaintext in `buffer`.
  Opened open(ByteView message, ByteQueue& buffer);

 private:
  BroadcastKey key_;
  std::optional<uint64_t> next_number_;  // empty while any number may come first
};

}  // namespace relan::transport
