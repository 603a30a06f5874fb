#include "games/blur/protocol/reliable_channel.h"

namespace relan::blur {

Bytes ReliableChannel::unreliable(MessageId type, ByteView body) {
  return Fragment{
      .type = static_cast<uint8_t>(type), .unsequenced = true, .message_size = body.size(), .payload = body}
      .encode();
}

void ReliableChannel::send_reliably(MessageId type, ByteView body, Time now) {
  if (queue_.size() + body.size() / Fragment::kMaxPayload >= kMaxQueued) return drops_->add(Drop::kQueueFull);
  Fragment fragment{.reliable = true, .type = static_cast<uint8_t>(type), .message_size = body.size()};
  for (; fragment.first || !body.empty(); fragment.first = false) {
    fragment.sequence = static_cast<uint16_t>(first_queued_ + queue_.size());
    fragment.payload = body.first(std::min(body.size(), Fragment::kMaxPayload));
    body = body.subspan(fragment.payload.size());
    queue_.push_back(fragment.encode());
  }
  send_new(now);
}

void ReliableChannel::send_new(Time now) {
  if (in_flight_ == 0) resend_at_ = now + kResendInterval;
  while (in_flight_ < std::min<size_t>(queue_.size(), kWindow)) output_(queue_[in_flight_++]);
}

void ReliableChannel::handle_timeout(Time now) {
  if (now < next_deadline()) return;
  in_flight_ = 0;
  send_new(now);
}

void ReliableChannel::handle_ack(uint16_t expected, Time now) {
  const auto count = static_cast<uint16_t>(expected - first_queued_);
  if (count > in_flight_) return;  // a stale, reordered ACK
  queue_.erase(queue_.begin(), queue_.begin() + count);
  first_queued_ = expected;
  in_flight_ -= count;
  send_new(now);
}

std::vector<RaceMessage> ReliableChannel::handle(const Fragment& fragment, Time now) {
  std::vector<RaceMessage> complete;
  const auto type = static_cast<MessageId>(fragment.type);
  if (fragment.channel != 0 || (!fragment.reliable && fragment.payload.size() != fragment.message_size)) {
    drops_->add(Drop::kBadFragment);
  } else if (fragment.reliable) {
    if (static_cast<uint16_t>(fragment.sequence - expected_) < kWindow)
      out_of_order_.try_emplace(fragment.sequence, fragment.encode());
    for (; out_of_order_.contains(expected_); ++expected_)
      assemble(Fragment::parse(out_of_order_.extract(expected_).mapped()).value(), complete);
    Bytes ack;
    LittleWriter(ack).u16(expected_);
    send_unreliably(MessageId::kAck, ack);
  } else if (type == MessageId::kAck) {
    handle_ack(LittleReader(fragment.payload).u16(), now);
  } else {
    complete.push_back({type, Bytes(fragment.payload.begin(), fragment.payload.end())});
  }
  return complete;
}

void ReliableChannel::assemble(const Fragment& fragment, std::vector<RaceMessage>& complete) {
  if (fragment.first) partial_ = RaceMessage{static_cast<MessageId>(fragment.type)};
  if (!partial_ || partial_->body.size() + fragment.payload.size() > fragment.message_size) {
    partial_.reset();
    return drops_->add(Drop::kBadFragment);
  }
  LittleWriter(partial_->body).bytes(fragment.payload);
  if (partial_->body.size() == fragment.message_size)
    complete.push_back(*std::exchange(partial_, std::nullopt));
}

}  // namespace relan::blur
