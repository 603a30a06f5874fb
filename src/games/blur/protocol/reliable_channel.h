#pragma once

#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "games/blur/protocol/drops.h"
#include "games/blur/protocol/fragment.h"
#include "games/blur/protocol/messages.h"

namespace relan::blur {

struct Message {
  Type type = Type::kKeepAlive;
  Bytes body;
};

// Messages to and from one peer, in fragments. Reliable ones arrive once and in order. The acknowledgement
// and its timer are our own.
class ReliableChannel {
 public:
  static constexpr Duration kResendInterval = std::chrono::milliseconds(300);
  // Fragments that may be unacknowledged, and so also that may wait for a missing one.
  static constexpr uint16_t kWindow = 16;
  static constexpr size_t kMaxQueued = 256;  // fragments

  using Output = std::function<void(ByteView packet)>;

  ReliableChannel(Output output, Drops& drops) : output_(std::move(output)), drops_(&drops) {}

  // It fits one fragment.
  static Bytes unreliable(Type type, ByteView body = {});

  void send(Type type, ByteView body = {}) const { output_(unreliable(type, body)); }
  void send_reliably(Type type, ByteView body, Time now);
  // Gives the messages that it completes.
  std::vector<Message> handle(const Fragment& fragment, Time now);

  void handle_timeout(Time now);
  // kNever once everything has been acknowledged.
  [[nodiscard]] Time next_deadline() const { return queue_.empty() ? kNever : resend_at_; }

 private:
  void handle_ack(uint16_t wanted, Time now);
  void send_new(Time now);
  void assemble(const Fragment& fragment, std::vector<Message>& complete);

  Output output_;
  Drops* drops_;

  std::deque<Bytes> queue_;
  uint16_t first_queued_ = 0;
  size_t in_flight_ = 0;
  Time resend_at_;

  uint16_t wanted_ = 0;
  std::map<uint16_t, Bytes> early_;
  std::optional<Message> partial_;
};

}  // namespace relan::blur
