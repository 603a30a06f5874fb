// The relay's hot path: from one member's message to the others' output.
#include <algorithm>

#include "room/relay.h"

namespace relan::room {
namespace {

// A message bypasses the queue only while this little is ahead of it: once in a port's output it can
// be neither overtaken nor shed.
constexpr size_t kMaxDirectOutput = 64 * kKiB;

using Header = Writer<ws::kMaxHeaderSize + 3>;

// The WebSocket header and the room header of a forwarded message.
Header data_header(Index from, const Data& data, bool extended) {
  Header header;
  ws::write_header(header, ws::Opcode::kBinary, data.payload.size() + (extended ? 3 : 2));
  header.u8(static_cast<uint8_t>(extended ? Type::kExtendedData : Type::kData));
  if (extended) header.u8(static_cast<uint8_t>(data.message_class));
  header.u8(from);
  return header;
}

}  // namespace

void Relay::handle_message(Seat& from, ByteView message, Time now) {
  const auto data = parse_data(message, Direction::kToRelay);
  if (data && (from.member.extended || message.front() == static_cast<uint8_t>(Type::kData))) {
    forward(from, *data, now);
  } else {
    drops_.add(Drop::kUnknownMessage);
  }
}

void Relay::forward(const Seat& from, const Data& data, Time now) {
  const Index sender = from.member.index;
  const auto& seats = from.room->seats;
  if (data.peer != kEveryone) {
    const auto to =
        std::ranges::lower_bound(seats, data.peer, {}, [](const auto& seat) { return seat->member.index; });
    if (to == seats.end() || (*to)->member.index != data.peer || data.peer == sender) {
      drops_.add(Drop::kNoSuchMember);
      return;
    }
    const Header header = data_header(sender, data, (*to)->member.extended);
    deliver(**to, data.message_class, sender, {header.view(), data.payload}, now);
    return;
  }
  const Header stock = data_header(sender, data, false);
  const Header extended = data_header(sender, data, true);
  for (const auto& to : seats) {
    if (to.get() == &from) continue;
    const Header& header = to->member.extended ? extended : stock;
    deliver(*to, data.message_class, sender, {header.view(), data.payload}, now);
  }
}

void Relay::deliver(Seat& to, Class message_class, Index from, Parts frame, Time now) {
  if (SendQueue* queue = queue_for(to, message_class, frame)) {
    queue->push(message_class, from, frame, now);
    check_limits(to);
  }
}

void Relay::announce(Seat& to, Index about, ByteView message, Time now) {
  Header header;
  ws::write_header(header, ws::Opcode::kBinary, message.size());
  const Parts frame = {header.view(), message};
  SendQueue* queue = queue_for(to, Class::kOrdered, frame);
  if (queue == nullptr) return;
  if (message.front() == static_cast<uint8_t>(Type::kLeave)) {
    queue->push_leave(about, frame, now);
  } else {
    queue->push_join(frame, now);
  }
  check_limits(to);
}

// Gives the queue in which the frame must wait, or null if it has been dealt with. With nothing
// waiting, the order of arrival keeps every class's promise, so the frame goes straight to the port.
SendQueue* Relay::queue_for(Seat& to, Class message_class, Parts frame) {
  if (to.overflowed) return nullptr;
  Port& port = *to.port;
  if (!port.blocked_) {
    wake(port);
    if ((!to.queue || to.queue->empty()) && message_class != Class::kBulk &&
        port.output_.size() < kMaxDirectOutput) {
      port.output_.append(frame);
      return nullptr;
    }
  }
  if (!to.queue) to.queue = std::make_unique<SendQueue>(drops_);
  return to.queue.get();
}

void Relay::check_limits(Seat& seat) {
  if (seat.queue->reliable_bytes() > limits_.max_queue_bytes ||
      seat.queue->reliable_count() > limits_.max_queue_messages) {
    seat.overflowed = true;
    overflowed_.push_back(&seat);
  }
}

void Relay::refill(Port& port, size_t budget, Time now) {
  if (port.seat_ == nullptr || !port.seat_->queue) return;
  while (port.output_.size() < budget) {
    const auto frame = port.seat_->queue->pop(now);
    if (!frame) break;
    port.output_.append(frame->bytes);
  }
}

}  // namespace relan::room
