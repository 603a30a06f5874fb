// Fragments and reassembles the messages to and from one Blur peer.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "games/blur/protocol/drops.h"
#include "games/blur/protocol/fragment.h"
#include "games/blur/protocol/messages.h"

namespace relan::blur {

struct RaceMessage {
  MessageId type = MessageId::kKeepAlive;
  Bytes body;
};

// Delivers reliable messages once and in order. The ACK format and timer are invented: Blur's are unknown.
class ReliableChannel {
 public:
  static constexpr Duration kResendInterval = std::chrono::milliseconds(300);
  // Limit on unacknowledged fragments, and so also the size of the reordering buffer.
  static constexpr uint16_t kWindow = 16;
  static constexpr size_t kMaxQueued = 256;  // fragments

  using Output = std::function<void(ByteView packet)>;

  ReliableChannel(Output output, Drops& drops) : output_(std::move(output)), drops_(&drops) {}

  // Encodes an unreliable message. `body` must fit in one fragment.
  static Bytes unreliable(MessageId type, ByteView body = {});

  void send_unreliably(MessageId type, ByteView body = {}) const { output_(unreliable(type, body)); }
  void send_reliably(MessageId type, ByteView body, Time now);
  // Returns the messages that `fragment` completes.
  std::vector<RaceMessage> handle(const Fragment& fragment, Time now);

  void handle_timeout(Time now);
  // kNever once everything has been acknowledged.
  [[nodiscard]] Time next_deadline() const { return queue_.empty() ? kNever : resend_at_; }

 private:
  void handle_ack(uint16_t expected, Time now);
  void send_new(Time now);
  void assemble(const Fragment& fragment, std::vector<RaceMessage>& complete);

  Output output_;
  Drops* drops_;

  std::deque<Bytes> queue_;    // unacknowledged fragments; the first in_flight_ have been sent
  uint16_t first_queued_ = 0;  // sequence number of queue_.front()
  size_t in_flight_ = 0;
  Time resend_at_;

  uint16_t expected_ = 0;  // sequence number of the next fragment to deliver
  std::map<uint16_t, Bytes> out_of_order_;
  std::optional<RaceMessage> partial_;  // the message being reassembled
};

}  // namespace relan::blur
