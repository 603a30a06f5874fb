#include "core/room/room_client.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::room {

std::optional<Event> RoomClient::handle_message(ByteView message, Time now) {
  if (state_ == State::kWaiting) return handle_welcome(message, now);
  if (state_ != State::kInRoom) return std::nullopt;
  if (retransmit_) {
    if (const auto count = parse_ack(message)) {
      if (!retransmit_->handle_ack(*count, now)) state_ = State::kNotARelay;
      if (std::exchange(resuming_, false)) retransmit_->rewind(now);
      return std::nullopt;
    }
    if (const auto code = parse_dismissal(message, index_)) {
      close_code_ = *code;
      reset();
      return MembershipEnded{};
    }
    retransmit_->note_received(message, now);
  }
  if (awaits_sync() && Reader(message).u8() == static_cast<uint8_t>(Type::kSync)) {
    --unanswered_syncs_;
    return std::nullopt;
  }
  auto event = handle_member_message(message);
  if (!event) drops_.add(Drop::kUnknownMessage);
  return event;
}

std::optional<Event> RoomClient::handle_welcome(ByteView message, Time now) {
  resuming_ = false;
  unsent_resume_.reset();
  const auto welcome = parse_welcome(message);
  if (!welcome) {
    state_ = static_cast<Type>(Reader(message).u8()) == Type::kFull ? State::kRoomFull : State::kNotARelay;
    return std::nullopt;
  }
  state_ = State::kInRoom;
  index_ = welcome->index;
  extended_ = welcome->extensions.has_value();
  ticket_ = welcome->extensions ? welcome->extensions->ticket : std::nullopt;
  keyed_ = welcome->extensions ? welcome->extensions->keyed : std::nullopt;
  if (ticket_) retransmit_.emplace(now);
  roster_ = Roster(*welcome);
  return Welcomed{};
}

std::optional<Event> RoomClient::handle_member_message(ByteView message) {
  if (const auto data = parse_data(message, Direction::kToClient)) {
    roster_.identify(data->peer);
    return roster_.contains(data->peer) ? std::optional<Event>(*data) : std::nullopt;
  }
  if (const auto member = parse_join(message)) {
    const Member known = extended_ ? *member : Member{.index = member->index};
    Reader prekey(message);
    prekey.bytes(kJoinPrekeyOffset);
    if (roster_.add(known)) return Joined{known, prekey.bytes(sizeof(Prekey))};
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
  retransmit_.reset();
  unsent_resume_.reset();
  resuming_ = false;
  unanswered_syncs_ = 0;
}

void RoomClient::begin_resume(bool rejoin) {
  require(ticket_.has_value());
  resuming_ = true;
  unsent_resume_ = {.attempt = ++attempts_,
                    .received = retransmit_ ? retransmit_->received() : 0,
                    .index = index_,
                    .keep_membership = retransmit_.has_value(),
                    .rejoin = rejoin};
}

bool RoomClient::ends_membership(ByteView message) const {
  return resuming_ && state_ == State::kInRoom && !parse_ack(message) && !parse_dismissal(message, index_);
}

bool RoomClient::send(Class message_class, Index to, ByteView head, ByteView body, Time now) {
  if (message_class != Class::kDatagram && backlog() >= kMaxBacklog) return false;
  return send_beyond_limit(message_class, to, head, body, now);
}

bool RoomClient::send_beyond_limit(Class message_class, Index to, ByteView head, ByteView body, Time now) {
  if (state_ != State::kInRoom) {
    drops_.add(Drop::kNotConnected);
    return false;
  }
  Writer<3> header;
  header.u8(static_cast<uint8_t>(extended_ ? Type::kExtendedData : Type::kData));
  if (extended_) header.u8(static_cast<uint8_t>(message_class)).u8(to);
  // The queue keeps order only within a lane. Bulk uses one lane, so broadcasts and unicasts stay in order.
  const Index lane = message_class == Class::kDatagram ? to : kEveryone;
  queue_->push(message_class, lane, {header.view(), head, body}, now);
  return true;
}

void RoomClient::send_first(Index to, ByteView payload, Time now) {
  const std::array header{static_cast<uint8_t>(Type::kExtendedData), static_cast<uint8_t>(Class::kOrdered),
                          to};
  if (state_ == State::kInRoom) queue_->push_join({header, payload}, now);
}

void RoomClient::send_sync(Time now) {
  const auto type = static_cast<uint8_t>(Type::kSync);
  queue_->push(Class::kBulk, kEveryone, {{&type, 1}}, now);
  ++unanswered_syncs_;
}

std::optional<ByteView> RoomClient::poll_message(Time now) {
  const auto store = [this](const auto& message) { return (control_ = {}).bytes(message.view()).view(); };
  if (const auto resume = std::exchange(unsent_resume_, std::nullopt)) return store(encode(*resume));
  if (resuming_) return std::nullopt;

  auto allowed = SendQueue::Allowed::kAll;
  if (retransmit_) {
    if (retransmit_->wants_ack(has_output(), now)) return store(retransmit_->make_ack(now));
    if (retransmit_->replaying()) return retransmit_->replay(now);
    if (!retransmit_->may_send_bulk(now)) allowed = SendQueue::Allowed::kAllButBulk;
    if (retransmit_->bytes() >= kMaxUnacknowledged) allowed = SendQueue::Allowed::kDatagrams;
  }
  const auto message = queue_->pop(now, allowed);
  if (!message) return std::nullopt;
  if (retransmit_) retransmit_->note_sent({message->bytes}, message->message_class, now);
  return message->bytes;
}

}  // namespace relan::room
