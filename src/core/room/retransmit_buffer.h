#pragma once

#include "core/room/bulk_window.h"
#include "core/room/message_queue.h"

namespace relan::room {

// One end's account of a seat that can be resumed: it keeps what it has sent until that is acknowledged,
// and counts what it has received. Both the relay and a client use it. The owner limits its size.
class RetransmitBuffer {
 public:
  // An end that has sent nothing for this long sends ACK.
  static constexpr Duration kHeartbeat = std::chrono::milliseconds(400);

  explicit RetransmitBuffer(Time now) : last_sent_(now), last_ack_(now) {}

  void note_sent(Parts message, Class message_class, Time now) {
    last_sent_ = now;
    if (message_class == Class::kDatagram) return window_.note_datagram(now);
    if (message_class == Class::kBulk) window_.note_sent(total_size(message));
    unacknowledged_.push(message, message_class, now);
  }

  // False, and no change, for a count of messages that we have not sent.
  bool handle_ack(uint32_t count, Time now);

  // For a new connection: all that is unacknowledged goes again, and nothing new may until it has.
  void rewind(Time now);
  [[nodiscard]] bool replaying() const { return to_replay_ > 0; }
  ByteView replay(Time now);

  [[nodiscard]] bool may_send_bulk(Time now) const { return window_.is_open(now); }
  [[nodiscard]] size_t bytes() const { return unacknowledged_.bytes(); }
  [[nodiscard]] size_t count() const { return unacknowledged_.count(); }
  void trim(size_t spared) { unacknowledged_.trim(spared); }

  // Takes every message of the other end, and counts those that are numbered.
  void note_received(ByteView message, Time now);
  [[nodiscard]] uint32_t received() const { return received_; }

  // When an ACK is worth a packet of its own.
  [[nodiscard]] Time ack_deadline() const { return urgency_ >= kUrgent ? Time() : last_sent_ + kHeartbeat; }
  // Whether to send one, given whether something else is going anyway.
  [[nodiscard]] bool wants_ack(bool with_others, Time now) const {
    return now >= ack_deadline() || (with_others && urgency_ > 0 && now - last_ack_ >= kAckDelay);
  }
  Ack make_ack(Time now);

 private:
  static constexpr Duration kAckDelay = std::chrono::milliseconds(200);
  // Bytes of ordered data. Bulk weighs more, since its sender's window waits for the ACK.
  static constexpr size_t kUrgent = 64 * kKiB;

  Time last_sent_;
  size_t to_replay_ = 0;  // bytes at the end of the queue
  MessageQueue unacknowledged_;
  BulkWindow window_;
  uint32_t acknowledged_ = 0;  // counts wrap

  uint32_t received_ = 0;
  size_t urgency_ = 0;
  Time last_ack_;
};

}  // namespace relan::room
