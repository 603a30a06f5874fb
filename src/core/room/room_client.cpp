#include "core/room/room_client.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::room {

std::optional<Event> RoomClient::handle_message(ByteView message, Time now) {
  if (state_ == State::kWaiting) return handle_first(message, now);
  if (state_ != State::kSeated) return std::nullopt;
  if (ledger_) {
    if (const auto count = parse_ack(message)) {
      if (!ledger_->handle_ack(*count, now)) state_ = State::kNotARelay;
      if (std::exchange(resuming_, false)) ledger_->rewind(now);
      return std::nullopt;
    }
    if (const auto code = parse_dismissal(message, index_)) {
      dismissal_ = *code;
      reset();
      return RoomExited{};
    }
    ledger_->note_received(message, now);
  }
  auto event = handle_member_message(message);
  if (!event) drops_.add(Drop::kUnknownMessage);
  return event;
}

std::optional<Event> RoomClient::handle_first(ByteView message, Time now) {
  resuming_ = false;
  unsent_resume_.reset();
  const auto welcome = parse_welcome(message);
  if (!welcome) {
    state_ = static_cast<Type>(Reader(message).u8()) == Type::kFull ? State::kRoomFull : State::kNotARelay;
    return std::nullopt;
  }
  state_ = State::kSeated;
  index_ = welcome->index;
  extended_ = welcome->extras.has_value();
  ticket_ = welcome->extras ? welcome->extras->ticket : std::nullopt;
  if (ticket_) ledger_.emplace(now);
  roster_ = Roster(*welcome);
  return RoomEntered{};
}

std::optional<Event> RoomClient::handle_member_message(ByteView message) {
  const auto data = parse_data(message, Direction::kToClient);
  if (!data) return handle_member_news(message);
  roster_.identify(data->peer);
  if (roster_.contains(data->peer)) return *data;
  return std::nullopt;
}

std::optional<Event> RoomClient::handle_member_news(ByteView message) {
  if (const auto member = parse_join(message)) {
    const Member known = extended_ ? *member : Member{.index = member->index};
    if (roster_.add(known)) return Joined{known};
  }
  Reader reader(message);
  const auto type = static_cast<Type>(reader.u8());
  const Index index = reader.u8();
  if (!reader.ok()) return std::nullopt;
  if (type == Type::kLeave && roster_.remove(index)) return Left{index};
  const bool away = type == Type::kAway;
  if (extended_ && (away || type == Type::kBack) && roster_.set_away(index, away))
    return Presence{index, away};
  return std::nullopt;
}

void RoomClient::reset() {
  queue_ = std::make_unique<SendQueue>(drops_);
  roster_ = {};
  state_ = State::kWaiting;
  ledger_.reset();
  unsent_resume_.reset();
  resuming_ = false;
}

void RoomClient::begin_resume(bool rejoin) {
  require(ticket_.has_value());
  resuming_ = true;
  unsent_resume_ = {.attempt = ++attempts_,
                    .received = ledger_ ? ledger_->received() : 0,
                    .index = index_,
                    .keep_seat = ledger_.has_value(),
                    .rejoin = rejoin};
}

bool RoomClient::replaces_seat(ByteView message) const {
  return resuming_ && state_ == State::kSeated && !parse_ack(message) && !parse_dismissal(message, index_);
}

bool RoomClient::send(Class message_class, Index to, ByteView head, ByteView body, Time now) {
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

std::optional<ByteView> RoomClient::poll_message(Time now) {
  const auto give = [this](const auto& message) { return (control_ = {}).bytes(message.view()).view(); };
  if (const auto resume = std::exchange(unsent_resume_, std::nullopt)) return give(encode(*resume));
  if (resuming_) return std::nullopt;

  auto allowed = SendQueue::Allowed::kAll;
  if (ledger_) {
    if (ledger_->wants_ack(has_output(), now)) return give(ledger_->make_ack(now));
    if (ledger_->replaying()) return ledger_->replay(now);
    if (!ledger_->may_send_bulk(now)) allowed = SendQueue::Allowed::kAllButBulk;
    if (ledger_->bytes() >= kMaxUnacknowledged) allowed = SendQueue::Allowed::kDatagrams;
  }
  const auto message = queue_->pop(now, allowed);
  if (!message) return std::nullopt;
  if (ledger_) ledger_->note_sent({message->bytes}, message->message_class, now);
  return message->bytes;
}

}  // namespace relan::room
