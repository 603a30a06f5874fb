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
// Copying a large message for many recipients cannot be interrupted, and delays the other rooms. Such copies
// therefore get only a part of their address's rate.
constexpr size_t kLargeCopy = 2 * kMiB;
constexpr size_t kLargeCopyFactor = 16;
constexpr Duration kLargeCopyBurst = std::chrono::seconds(2);
// What a message occupies in a queue beyond its payload: the frame's header, and the queue's own.
constexpr size_t kQueuedOverhead = 24;

using Members = std::span<const std::unique_ptr<MemberState>>;

// The result includes the sender of a broadcast. It is empty if the addressee does not exist.
Members recipients_of(const MemberState& from, const Data& data) {
  const Members members = from.room->members;
  if (data.peer == kEveryone) return members;
  const auto to =
      std::ranges::lower_bound(members, data.peer, {}, [](const auto& member) { return member->info.index; });
  if (to == members.end() || (*to)->info.index != data.peer || to->get() == &from) return {};
  return {to, 1};
}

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
  } else if (const auto count = from.hold ? parse_ack(message) : std::nullopt) {
    handle_ack(from, *count, now);
  } else if (from.keys && Reader(message).u8() == static_cast<uint8_t>(Type::kSync)) {
    announce(from, from, message.first(1), now);
  } else {
    drops_.add(Drop::kUnknownMessage);
  }
}

bool Relay::must_wait(const MemberState& from, ByteView message, Time now) {
  if (from.room->backlogs == 0 && message.size() <= kLargeMessage) return false;
  const auto data = parse_data(message, Direction::kToRelay);
  if (!data) return false;
  const Members recipients = recipients_of(from, *data);
  if (message.size() > kLargeMessage && message.size() * recipients.size() > kLargeCopy &&
      from.account->large_copies.available_at(kLargeCopyBurst) > now)
    return true;
  if (data->message_class == Class::kDatagram) return false;
  const size_t cost = std::max(data->payload.size() + kQueuedOverhead, min_queue_cost_);
  // Every recipient is asked, because each records for how long it has kept a sender waiting.
  const auto refusals = std::ranges::count_if(recipients, [&](const auto& to) {
    if (!to->backlog || to.get() == &from) return false;
    const size_t queued = queue_length(*to);
    to->backlog->settle(queued);
    // Two members may wait for each other, with each one's ACKs behind its waiting message. Extra space frees
    // them.
    if (to->awaits_space() && queued + cost <= limits_.max_queue_bytes / 4 * 3) return false;
    return queued >= long_queue() && !to->backlog->accepts(*from.account, cost, now);
  });
  return refusals > 0;
}

void Relay::forward(const MemberState& from, const Data& data, Time now) {
  const Members recipients = recipients_of(from, data);
  if (recipients.empty()) return drops_.add(Drop::kNoSuchMember);
  std::array<ByteView, 2> frames;
  size_t cost = 0;
  size_t not_reading = 0;
  for (const auto& to : recipients) {
    if (to.get() == &from) continue;
    const size_t form = to->info.extended ? 1 : 0;
    if (frames[form].empty())
      frames[form] = make_frame(frames_[form], from.info.index, data, to->info.extended);
    deliver(*to, data.message_class, from, frames[form], now);
    if (to->info.away || to->connection->blocked_) ++not_reading;
    cost += std::max(frames[form].size(), kSystemCallCost);
  }
  // The first stored copy is exempt, so that a download to one member keeps the sender's whole rate.
  const bool is_stored = not_reading > 1 && data.message_class != Class::kDatagram;
  const size_t stored = is_stored ? (not_reading - 1) * data.payload.size() : 0;
  charge_address(*from.account, cost + stored * (kStorageFactor - 1), now);
  if (cost <= kLargeCopy || data.payload.size() <= kLargeMessage || !from.account->key ||
      limits_.max_rate == 0)
    return;
  const Duration time(uint64_t{cost} * kLargeCopyFactor * 1'000'000 / limits_.address_rate());
  from.account->large_copies.try_spend(time, kLargeCopyBurst, now);
}

inline void Relay::deliver(MemberState& to, Class message_class, const MemberState& from, ByteView frame,
                           Time now) {
  SendQueue* queue = queue_for(to, message_class, frame, now);
  if (queue != nullptr) queue->push(message_class, from.info.index, {frame}, now);
  if (message_class == Class::kDatagram || (queue == nullptr && !to.hold)) return;
  check_limits(to);
  const size_t queued = queue_length(to);
  if (queued < long_queue() || limits_.max_rate == 0) return;
  const size_t cost = std::min(queued, std::max(frame.size() + kQueuedOverhead, min_queue_cost_));
  if (!to.backlog) open_backlog(to, queued - cost);
  to.backlog->add(from.account, cost, queued, now);
}

void Relay::announce(MemberState& to, const MemberState& about, ByteView message, Time now) {
  charge_address(*about.account, kSystemCallCost, now);
  Writer<websocket::kMaxHeaderSize + kJoinPrekeyOffset + sizeof(Prekey)> frame;
  websocket::write_header(frame, websocket::Opcode::kBinary, message.size());
  SendQueue* queue = queue_for(to, Class::kOrdered, frame.bytes(message).view(), now);
  if (queue != nullptr && message.front() == static_cast<uint8_t>(Type::kLeave)) {
    queue->push_leave(about.info.index, {frame.view()}, now);
  } else if (queue != nullptr) {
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
      if (to.hold) to.hold->retransmit.note_sent({frame}, message_class, now);
      return nullptr;
    }
  }
  if (!to.queue) to.queue = std::make_unique<SendQueue>(drops_);
  return to.queue.get();
}

void Relay::check_limits(MemberState& member) {
  const bool is_over = member.reliable_bytes() > limits_.max_queue_bytes ||
                       member.reliable_count() > limits_.max_queue_messages;
  if (is_over && !std::exchange(member.overflowed, true)) overflowed_.push_back(&member);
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
    queue_delay_.add(now - frame->since);
  }
}

}  // namespace relan::room
