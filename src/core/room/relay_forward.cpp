// The hot path of Relay: forwards one member's message to the output of the others.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

// A message bypasses the queue only while the link's output is smaller than this, because a message in the
// output can be neither overtaken nor dropped.
constexpr size_t kMaxDirectOutput = 64 * kKiB;

// Minimum rate-limit cost of a message in bytes, so that a flood of empty messages is limited too.
constexpr size_t kMinMessageCost = 64;
// A slow reader should not be evicted by another member's flood. So if a recipient is reading but has a large
// backlog, the sender's rate limit is charged this many times the message's size. At the default rate, the
// sender can still send 250 kB/s.
constexpr size_t kBacklogCostFactor = 32;
constexpr size_t kMaxBacklogCharge = 128 * kKiB;  // cap per message, to avoid pauses of seconds
constexpr Duration kActiveReaderWindow = std::chrono::seconds(1);

ByteView make_frame(ByteQueue& frame, Index from, const Data& data, bool extended) {
  Writer<websocket::kMaxHeaderSize + 3> header;
  websocket::write_header(header, websocket::Opcode::kBinary, data.payload.size() + (extended ? 3 : 2));
  header.u8(static_cast<uint8_t>(extended ? Type::kExtendedData : Type::kData));
  if (extended) header.u8(static_cast<uint8_t>(data.message_class));
  frame.clear();
  frame.append({header.u8(from).view(), data.payload});
  return frame.view();
}

}  // namespace

void Relay::handle_message(MemberState& from, ByteView message, Time now) {
  surcharge_ += kMinMessageCost - std::min(kMinMessageCost, message.size());
  if (from.hold) {
    from.hold->retransmit.note_received(message, now);
    if (from.hold->retransmit.wants_ack(/*piggyback=*/false, now)) mark_ready(*from.connection);
  }
  const auto data = parse_data(message, Direction::kToRelay);
  if (data && from.keys && data->peer == from.info.index && data->message_class == Class::kDatagram) {
    if (from.hold) from.hold->retransmit.note_udp_datagram(now);
  } else if (data && (from.info.extended || message.front() == static_cast<uint8_t>(Type::kData))) {
    forward(from, *data, now);
    if (std::exchange(hit_backlog_, false))
      surcharge_ += (kBacklogCostFactor - 1) * std::clamp(message.size(), kMinMessageCost, kMaxBacklogCharge);
  } else if (const auto count = from.hold ? parse_ack(message) : std::nullopt) {
    handle_ack(from, *count, now);
  } else if (from.keys && Reader(message).u8() == static_cast<uint8_t>(Type::kSync)) {
    announce(from, from.info.index, message.first(1), now);
  } else {
    drops_.add(Drop::kUnknownMessage);
  }
}

void Relay::forward(const MemberState& from, const Data& data, Time now) {
  const Index sender = from.info.index;
  std::span<const std::unique_ptr<MemberState>> recipients = from.room->members;
  if (data.peer != kEveryone) {
    const auto to = std::ranges::lower_bound(recipients, data.peer, {},
                                             [](const auto& member) { return member->info.index; });
    if (to == recipients.end() || (*to)->info.index != data.peer || data.peer == sender) {
      return drops_.add(Drop::kNoSuchMember);
    }
    recipients = {to, 1};
  }
  std::array<ByteView, 2> frames;
  for (const auto& to : recipients) {
    if (to.get() == &from) continue;
    const size_t form = to->info.extended ? 1 : 0;
    if (frames[form].empty()) frames[form] = make_frame(frames_[form], sender, data, to->info.extended);
    deliver(*to, data.message_class, sender, frames[form], now);
  }
}

inline void Relay::deliver(MemberState& to, Class message_class, Index from, ByteView frame, Time now) {
  SendQueue* queue = queue_for(to, message_class, frame, now);
  if (queue == nullptr) return;
  queue->push(message_class, from, {frame}, now);
  if (message_class != Class::kDatagram && check_limits(to) && now - to.last_drained < kActiveReaderWindow) {
    hit_backlog_ = true;
  }
}

void Relay::announce(MemberState& to, Index about, ByteView message, Time now) {
  Writer<websocket::kMaxHeaderSize + kJoinPrekeyOffset + sizeof(Prekey)> frame;
  websocket::write_header(frame, websocket::Opcode::kBinary, message.size());
  SendQueue* queue = queue_for(to, Class::kOrdered, frame.bytes(message).view(), now);
  if (queue == nullptr) return;
  if (message.front() == static_cast<uint8_t>(Type::kLeave)) {
    queue->push_leave(about, {frame.view()}, now);
  } else {
    queue->push_join({frame.view()}, now);
  }
  check_limits(to);
}

// Returns the queue in which the frame must wait, or null if the frame was written or discarded. When nothing
// is queued, arrival order satisfies every class's guarantees, so the frame goes straight to the output.
inline SendQueue* Relay::queue_for(MemberState& to, Class message_class, ByteView frame, Time now) {
  if (to.overflowed) return nullptr;
  if (!to.info.away && !to.connection->blocked_) {
    RelayConnection& link = *to.connection;
    mark_ready(link);
    if ((!to.queue || to.queue->empty()) && message_class != Class::kBulk &&
        link.output_.size() < kMaxDirectOutput && (!to.hold || !to.hold->retransmit.replaying())) {
      link.output_.append(frame);
      if (!to.hold) return nullptr;
      to.hold->retransmit.note_sent({frame}, message_class, now);
      check_limits(to);
      return nullptr;
    }
  }
  if (!to.queue) to.queue = std::make_unique<SendQueue>(drops_);
  return to.queue.get();
}

bool Relay::check_limits(MemberState& member) {
  size_t bytes = member.queue ? member.queue->reliable_bytes() : 0;
  size_t count = member.queue ? member.queue->reliable_count() : 0;
  if (member.hold) {
    bytes += member.hold->retransmit.bytes();
    count += member.hold->retransmit.count();
  }
  if (bytes > limits_.max_queue_bytes || count > limits_.max_queue_messages) {
    member.overflowed = true;
    overflowed_.push_back(&member);
  }
  return bytes > limits_.max_queue_bytes / 2 || count > limits_.max_queue_messages / 2;
}

void Relay::refill(RelayConnection& link, size_t budget, Time now) {
  MemberState* member = link.member_;
  if (member == nullptr || (!member->queue && !member->hold) || member->info.away) return;
  if (member->hold && member->hold->retransmit.wants_ack(!link.output_.empty(), now)) {
    websocket::append_frame(link.output_, websocket::Opcode::kBinary,
                            member->hold->retransmit.make_ack(now).view());
  }
  drain_queue(*member, budget, /*paced=*/true, now);
}

void Relay::drain_queue(MemberState& member, size_t budget, bool paced, Time now) {
  ByteQueue& output = member.connection->output_;
  RetransmitBuffer* retransmit = member.hold ? &member.hold->retransmit : nullptr;
  while (output.size() < budget) {
    if (retransmit != nullptr && retransmit->replaying()) {
      output.append(retransmit->replay(now));
      continue;
    }
    if (!member.queue) return;
    const bool bulk = !paced || retransmit == nullptr || retransmit->may_send_bulk(now);
    const auto frame =
        member.queue->pop(now, bulk ? SendQueue::Allowed::kAll : SendQueue::Allowed::kAllButBulk);
    if (!frame) return;
    if (retransmit != nullptr) {
      if (retransmit->wants_ack(/*piggyback=*/true, now))
        websocket::append_frame(output, websocket::Opcode::kBinary, retransmit->make_ack(now).view());
      retransmit->note_sent({frame->bytes}, frame->message_class, now);
    }
    output.append(frame->bytes);
    member.last_drained = now;
    queue_delay_.add(now - frame->since);
  }
}

}  // namespace relan::room
