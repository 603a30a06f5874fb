#include "room/client.h"

#include "wire/reader.h"
#include "wire/writer.h"

namespace relan::room {

std::optional<Event> Client::handle_message(ByteView message) {
  if (state_ == State::kWaiting) return handle_first(message);
  if (state_ != State::kSeated) return std::nullopt;
  auto event = handle_seated(message);
  if (!event) drops_.add(Drop::kUnknownMessage);
  return event;
}

std::optional<Event> Client::handle_first(ByteView message) {
  const auto welcome = parse_welcome(message);
  if (!welcome) {
    state_ = static_cast<Type>(Reader(message).u8()) == Type::kFull ? State::kRoomFull : State::kNotARelay;
    return std::nullopt;
  }
  state_ = State::kSeated;
  index_ = welcome->index;
  extended_ = welcome->extras.has_value();
  roster_ = Roster(*welcome);
  return Seated{};
}

std::optional<Event> Client::handle_seated(ByteView message) {
  if (const auto data = parse_data(message, Direction::kToClient)) {
    roster_.identify(data->peer);
    if (roster_.contains(data->peer)) return *data;
  } else if (const auto member = parse_join(message)) {
    const Member known = extended_ ? *member : Member{.index = member->index};
    if (roster_.add(known)) return Joined{known};
  } else if (Reader reader(message); static_cast<Type>(reader.u8()) == Type::kLeave) {
    const Index index = reader.u8();
    if (reader.ok() && roster_.remove(index)) return Left{index};
  }
  return std::nullopt;
}

void Client::reset() {
  queue_ = std::make_unique<SendQueue>(drops_);
  roster_ = {};
  state_ = State::kWaiting;
}

bool Client::send(Class message_class, Index to, ByteView head, ByteView body, Time now) {
  if (state_ != State::kSeated) {
    drops_.add(Drop::kNotConnected);
    return false;
  }
  if (message_class != Class::kDatagram && backlog() >= kMaxBacklog) return false;
  Writer<3> header;
  header.u8(static_cast<uint8_t>(extended_ ? Type::kExtendedData : Type::kData));
  if (extended_) header.u8(static_cast<uint8_t>(message_class)).u8(to);
  // Bulk keeps its order across destinations, since one of them can be "everyone".
  const Index lane = message_class == Class::kDatagram ? to : kEveryone;
  queue_->push(message_class, lane, {header.view(), head, body}, now);
  return true;
}

std::optional<ByteView> Client::poll_message(Time now) {
  const auto message = queue_->pop(now);
  if (!message) return std::nullopt;
  return message->bytes;
}

}  // namespace relan::room
