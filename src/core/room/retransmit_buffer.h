#pragma once

#include "core/room/bulk_window.h"
#include "core/room/timed_queue.h"

namespace relan::room {

// Keeps sent messages until they are acknowledged, so that they can be sent again after a reconnect. Also
// counts received messages, for our own ACKs. Used by both the relay and the client. The owner must limit the
// size.
class RetransmitBuffer {
 public:
  // A client or relay that has sent nothing on the link for this long sends ACK.
  static constexpr Duration kHeartbeat = std::chrono::milliseconds(400);

  explicit RetransmitBuffer(Time now) : last_sent_(now), last_ack_(now) {}

  void note_sent(Parts message, Class message_class, Time now) {
    last_sent_ = now;
    if (message_class == Class::kDatagram) return window_.note_datagram(now);
    if (message_class == Class::kBulk) window_.note_sent(total_size(message));
    unacknowledged_.push(message, message_class, now);
  }

  // Limits bulk data for the sake of datagrams that share the network but not this link.
  void note_udp_datagram(Time now) { window_.note_datagram(now); }

  // Takes a cumulative ACK. Returns false, and changes nothing, if `count` is stale or exceeds what was sent.
  bool handle_ack(uint32_t count, Time now);

  // Starts retransmitting all unacknowledged messages on a new link. Send nothing new while replaying().
  void rewind(Time now);
  [[nodiscard]] bool replaying() const { return to_replay_ > 0; }
  ByteView replay(Time now);  // returns the next message to retransmit

  [[nodiscard]] bool may_send_bulk(Time now) const { return window_.is_open(now); }
  [[nodiscard]] size_t bytes() const { return unacknowledged_.bytes(); }
  [[nodiscard]] size_t count() const { return unacknowledged_.count(); }
  void trim(size_t keep_capacity) { unacknowledged_.trim(keep_capacity); }

  // Call with every received message. Counts all but datagrams, WELCOME, ACK and RESUME.
  void note_received(ByteView message, Time now);
  [[nodiscard]] uint32_t received() const { return received_; }  // a count of messages

  // When an ACK is due even if there is nothing else to send.
  [[nodiscard]] Time ack_deadline() const {
    return ack_owed_weight_ >= kAckThreshold ? Time() : last_sent_ + kHeartbeat;
  }
  // Whether to send an ACK now. `piggyback` means that other output is about to be sent anyway.
  [[nodiscard]] bool wants_ack(bool piggyback, Time now) const {
    return now >= ack_deadline() || (piggyback && ack_owed_weight_ > 0 && now - last_ack_ >= kAckDelay);
  }
  Ack make_ack(Time now);

 private:
  static constexpr Duration kAckDelay = std::chrono::milliseconds(200);
  // Received bytes that force an ACK. Bytes of Class::kBulk (stream data and downloads) count 16 times,
  // because their sender's congestion window waits for the ACK.
  static constexpr size_t kAckThreshold = 64 * kKiB;

  Time last_sent_;
  size_t to_replay_ = 0;  // bytes at the end of the queue
  TimedQueue unacknowledged_;
  BulkWindow window_;
  uint32_t acknowledged_ = 0;  // message counts wrap around

  uint32_t received_ = 0;
  size_t ack_owed_weight_ = 0;  // bytes received since our last ACK, weighted as for kAckThreshold
  Time last_ack_;
};

}  // namespace relan::room
