#pragma once

#include "core/migration/messages.h"
#include "core/migration/resend_queue.h"
#include "core/transport/transport.h"

namespace relan::migration {

// The reliable messages between us and one peer. When both have joined another relay, each sends again what
// the other has not confirmed, so every message arrives once and in order.
class ReliableChannel {
 public:
  // Limits on the sent messages that are kept, in each class: for a peer that has greeted us, and for one
  // that has not. Above a limit the oldest are forgotten, and a move may then reset the channel.
  static constexpr size_t kMaxKept = 8 * kMiB;
  static constexpr size_t kMaxKeptUngreeted = 64 * kKiB;
  // A receipt is sent for this many bytes, counted as in ResendQueue.
  static constexpr size_t kReceiptInterval = 64 * kKiB;

  explicit ReliableChannel(room::Index peer) : peer_(peer) {}

  void push(room::Class message_class, Parts message) { lane_of(message_class).queue.push(message); }
  // Records a broadcast that has been sent. Needs is_idle().
  void note_sent(room::Class message_class, Parts message);
  // Sends what `transport` has space for.
  void flush(transport::Transport& transport, Time now);

  // Call on the peer's first greeting, from which the peer numbers its messages.
  void start();
  // Call when the peer has greeted us on another relay.
  void rewind();

  // Returns false for a message that we have had before.
  bool accept(room::Class message_class, size_t size);
  // Returns false if the peer has forgotten a message that we lack.
  bool handle(room::Class message_class, const Rewind& rewind);
  void handle(const Receipt& receipt);

  [[nodiscard]] size_t unsent_bytes() const {
    return lanes_[0].queue.unsent_bytes() + lanes_[1].queue.unsent_bytes();
  }
  [[nodiscard]] bool is_idle() const {
    return unsent_bytes() == 0 && !lanes_[0].owes_rewind && !lanes_[1].owes_rewind;
  }

 private:
  struct Lane {
    room::Class message_class;
    ResendQueue queue;
    bool owes_rewind = false;
    uint64_t received = 0;
    uint64_t repeats = 0;  // how many of the next messages we have had before
  };

  Lane& lane_of(room::Class message_class) { return lanes_[message_class == room::Class::kBulk ? 1 : 0]; }
  bool flush(Lane& lane, transport::Transport& transport, Time now);

  room::Index peer_;
  std::array<Lane, 2> lanes_{Lane{room::Class::kOrdered}, Lane{room::Class::kBulk}};
  bool is_started_ = false;
  size_t unconfirmed_ = 0;  // bytes received since our last receipt
};

}  // namespace relan::migration
