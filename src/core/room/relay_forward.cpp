// The relay's hot path: from one member's message to the others' output.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

// A message bypasses the queue only while this little is ahead of it: once in a port's output it can
// be neither overtaken nor shed.
constexpr size_t kMaxDirectOutput = 64 * kKiB;

// Towards the rate limit, so that a flood of empty messages is not nearly free.
constexpr size_t kLeastCost = 64;
// A member who reads but is falling behind should not lose its seat to another's flood. So what is sent
// to it costs this many times its size, which at the default rate still leaves a game 250 kB/s.
constexpr size_t kPressingCost = 32;
constexpr size_t kMostPressing = 128 * kKiB;  // of one message, or its sender would be paused for seconds
constexpr Duration kStillReading = std::chrono::seconds(1);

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
  surcharge_ += kLeastCost - std::min(kLeastCost, message.size());
  if (from.hold) {
    from.hold->ledger.note_received(message, now);
    if (from.hold->ledger.wants_ack(false, now)) wake(*from.port);
  }
  const auto data = parse_data(message, Direction::kToRelay);
  if (data && (from.member.extended || message.front() == static_cast<uint8_t>(Type::kData))) {
    forward(from, *data, now);
    if (std::exchange(pressing_, false))
      surcharge_ += (kPressingCost - 1) * std::clamp(message.size(), kLeastCost, kMostPressing);
  } else if (const auto count = from.hold ? parse_ack(message) : std::nullopt) {
    handle_ack(from, *count, now);
  } else {
    drops_.add(Drop::kUnknownMessage);
  }
}

void Relay::forward(const MemberState& from, const Data& data, Time now) {
  const Index sender = from.member.index;
  std::span<const std::unique_ptr<MemberState>> seats = from.room->seats;
  if (data.peer != kEveryone) {
    const auto to =
        std::ranges::lower_bound(seats, data.peer, {}, [](const auto& seat) { return seat->member.index; });
    if (to == seats.end() || (*to)->member.index != data.peer || data.peer == sender) {
      return drops_.add(Drop::kNoSuchMember);
    }
    seats = {to, 1};
  }
  std::array<ByteView, 2> frames;
  for (const auto& to : seats) {
    if (to.get() == &from) continue;
    const size_t form = to->member.extended ? 1 : 0;
    if (frames[form].empty()) frames[form] = make_frame(frames_[form], sender, data, to->member.extended);
    deliver(*to, data.message_class, sender, frames[form], now);
  }
}

inline void Relay::deliver(MemberState& to, Class message_class, Index from, ByteView frame, Time now) {
  SendQueue* queue = queue_for(to, message_class, frame, now);
  if (queue == nullptr) return;
  queue->push(message_class, from, {frame}, now);
  if (message_class != Class::kDatagram && check_limits(to) && now - to.last_drained < kStillReading) {
    pressing_ = true;
  }
}

void Relay::announce(MemberState& to, Index about, ByteView message, Time now) {
  Writer<websocket::kMaxHeaderSize + 4> frame;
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

// Gives the queue in which the frame must wait, or null if it has been dealt with. With nothing
// waiting, the order of arrival keeps every class's promise, so the frame goes straight to the port.
inline SendQueue* Relay::queue_for(MemberState& to, Class message_class, ByteView frame, Time now) {
  if (to.overflowed) return nullptr;
  if (!to.member.away && !to.port->blocked_) {
    RelayConnection& port = *to.port;
    wake(port);
    if ((!to.queue || to.queue->empty()) && message_class != Class::kBulk &&
        port.output_.size() < kMaxDirectOutput && (!to.hold || !to.hold->ledger.replaying())) {
      port.output_.append(frame);
      if (!to.hold) return nullptr;
      to.hold->ledger.note_sent({frame}, message_class, now);
      check_limits(to);
      return nullptr;
    }
  }
  if (!to.queue) to.queue = std::make_unique<SendQueue>(drops_);
  return to.queue.get();
}

bool Relay::check_limits(MemberState& seat) {
  size_t bytes = seat.queue ? seat.queue->reliable_bytes() : 0;
  size_t count = seat.queue ? seat.queue->reliable_count() : 0;
  if (seat.hold) {
    bytes += seat.hold->ledger.bytes();
    count += seat.hold->ledger.count();
  }
  if (bytes > limits_.max_queue_bytes || count > limits_.max_queue_messages) {
    seat.overflowed = true;
    overflowed_.push_back(&seat);
  }
  return bytes > limits_.max_queue_bytes / 2 || count > limits_.max_queue_messages / 2;
}

void Relay::refill(RelayConnection& port, size_t budget, Time now) {
  MemberState* seat = port.seat_;
  if (seat == nullptr || (!seat->queue && !seat->hold) || seat->member.away) return;
  if (seat->hold && seat->hold->ledger.wants_ack(!port.output_.empty(), now)) {
    websocket::append_frame(port.output_, websocket::Opcode::kBinary,
                            seat->hold->ledger.make_ack(now).view());
  }
  drain_queue(*seat, budget, true, now);
}

void Relay::drain_queue(MemberState& seat, size_t budget, bool paced, Time now) {
  ByteQueue& output = seat.port->output_;
  RetransmitBuffer* ledger = seat.hold ? &seat.hold->ledger : nullptr;
  while (output.size() < budget) {
    if (ledger != nullptr && ledger->replaying()) {
      output.append(ledger->replay(now));
      continue;
    }
    if (!seat.queue) return;
    const bool bulk = !paced || ledger == nullptr || ledger->may_send_bulk(now);
    const auto frame =
        seat.queue->pop(now, bulk ? SendQueue::Allowed::kAll : SendQueue::Allowed::kAllButBulk);
    if (!frame) return;
    if (ledger != nullptr) {
      if (ledger->wants_ack(true, now))
        websocket::append_frame(output, websocket::Opcode::kBinary, ledger->make_ack(now).view());
      ledger->note_sent({frame->bytes}, frame->message_class, now);
    }
    output.append(frame->bytes);
    seat.last_drained = now;
    queue_delay_.add(now - frame->since);
  }
}

}  // namespace relan::room
