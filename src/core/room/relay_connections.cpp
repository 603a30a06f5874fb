// The parts of Relay that handle a connection's input, control frames and closing.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

using State = RelayConnection::State;

// Pings go unanswered once this much output is pending for a client that is not reading.
constexpr size_t kMaxOutputForPong = 256 * kKiB;
// A standby link needs to send only PROOF and RESUME, and is not rate-limited, so its total input is capped.
constexpr size_t kMaxStandbyInput = 1 * kKiB;

bool takes_input(State state) {
  return state == State::kOpen || state == State::kStandby || state == State::kClosing;
}

}  // namespace

void Relay::handle_input(RelayConnection& link, MutableBytes input, Time now, size_t wire_size) {
  const size_t size = std::max(input.size(), wire_size);
  surcharge_ = 0;
  if (link.state_ == State::kOpen) {
    link.since_ = now;
    link.pinged_ = false;
    if (link.member_->info.away) handle_input_while_away(*link.member_, input, now);
  }
  if (link.standby_) link.standby_->received += size;
  charge_address(*link.account_, kSystemCallCost + size - input.size(), now);
  if (link.deferred_) return defer_for_address(link, input, now);
  decode(link, input, size, now);
}

// `uncharged` is the size of the input, if that has not been charged to the member's rate limit yet.
void Relay::decode(RelayConnection& link, MutableBytes input, size_t uncharged, Time now) {
  // A deferred link handles at least one message in each turn. Input is charged to the address only when it
  // is handled, so that the links of an address resume one by one and not all at once.
  for (bool has_turn = uncharged == 0; !input.empty(); has_turn = false) {
    if (!has_turn && link.account_->must_yield(now)) {
      defer_for_address(link, input, now);
      break;
    }
    constexpr size_t kDecodingCost = 64;
    const size_t before = input.size();
    const auto message = takes_input(link.state_) ? link.decoder_.next(input) : std::nullopt;
    const size_t factor = link.decoder_.bytes() > kLargeMessage ? kStorageFactor : 1;
    charge_address(*link.account_, kDecodingCost + factor * (before - (message ? input.size() : 0)), now);
    if (!message) break;
    const bool is_data = link.member_ != nullptr && message->opcode == websocket::Opcode::kBinary;
    if (is_data && must_wait(*link.member_, message->payload, now)) {
      defer_for_recipient(link, message->payload, input, now);
      break;
    }
    handle_frame(link, *message, now);
    if (!overflowed_.empty()) remove_overflowed(now);
  }

  close_after_error(link, now);
  if (!overflowed_.empty()) remove_overflowed(now);
  if (link.member_ != nullptr) charge_member(*link.member_, uncharged + surcharge_, now);
}

void Relay::close_after_error(RelayConnection& link, Time now) {
  websocket::CloseCode error = link.decoder_.error();
  if (link.standby_ && link.standby_->received > kMaxStandbyInput) error = websocket::CloseCode::kTooLarge;
  if (error != websocket::CloseCode::kNone &&
      (link.state_ == State::kOpen || link.state_ == State::kStandby)) {
    const Drop reason =
        error == websocket::CloseCode::kTooLarge ? Drop::kMessageTooLarge : Drop::kProtocolError;
    link.member_ != nullptr ? evict(*link.member_, error, reason, now) : close(link, error, reason, now);
    link.state_ = State::kClosed;  // the client's Close frame can no longer be decoded
  }
}

// A browser answers pings even for a suspended page. So a lone pong keeps the member's place in the room, but
// the member stays away.
void Relay::handle_input_while_away(MemberState& member, ByteView input, Time now) {
  constexpr uint8_t kPong = 0x80 | static_cast<uint8_t>(websocket::Opcode::kPong);
  constexpr size_t kEmptyFrame = 6;  // header and masking key
  if (input.size() == kEmptyFrame && input[0] == kPong) {
    member.hold->away_since = now;
  } else {
    set_away(member, false, now);
  }
}

void Relay::handle_frame(RelayConnection& link, const websocket::DecodedMessage& message, Time now) {
  if (message.opcode == websocket::Opcode::kBinary && link.state_ == State::kOpen) {
    return handle_message(*link.member_, message.payload, now);
  }
  if (message.opcode == websocket::Opcode::kClose) {
    if (link.member_ != nullptr) remove(*link.member_, std::nullopt, now);
    if (link.state_ != State::kClosing) close(link, websocket::CloseCode::kNone, std::nullopt, now);
    link.state_ = State::kClosed;
    return mark_ready(link);
  }
  if (link.state_ == State::kClosing) return;
  if (message.opcode == websocket::Opcode::kBinary) {
    link.standby_->challenge ? handle_proof(link, message.payload, now)
                             : handle_resume(link, message.payload, now);
  } else if (message.opcode == websocket::Opcode::kPing && link.output_.size() < kMaxOutputForPong) {
    send_control(link, websocket::Opcode::kPong, message.payload);
  } else if (message.opcode == websocket::Opcode::kPing) {
    drops_.add(Drop::kPingUnanswered);
  } else if (message.opcode == websocket::Opcode::kText) {
    drops_.add(Drop::kUnknownMessage);
  }
}

void Relay::reject(RelayConnection& link, Time now, const ShareKey& address) {
  require(link.member_ == nullptr && !link.standby_);
  link.account_ = account_of(address, now);
  set_memberless(link, State::kClosed, now);
  mark_ready(link);
}

void Relay::handle_disconnect(RelayConnection& link, Time now) {
  if (MemberState* member = link.member_; member != nullptr && member->hold) {
    member->connection = nullptr;
    link.member_ = nullptr;
    set_away(*member, true, now);
  } else if (member != nullptr) {
    remove(*member, std::nullopt, now);
  }
  remove_overflowed(now);
  end_standby(link);
  memberless_.remove(link);
  if (std::exchange(link.paused_, false)) std::erase(paused_, &link);
  if (std::exchange(link.listed_, false)) {
    *std::find(ready_.begin() + static_cast<ptrdiff_t>(next_ready_), ready_.end(), &link) = nullptr;
  }
  link.deferred_.reset();
  link.state_ = State::kDead;
}

RelayConnection* Relay::poll_ready() {
  while (next_ready_ < ready_.size()) {
    RelayConnection* link = ready_[next_ready_++];
    if (link == nullptr) continue;
    link->listed_ = false;
    return link;
  }
  ready_.clear();
  next_ready_ = 0;
  return nullptr;
}

void Relay::send_control(RelayConnection& link, websocket::Opcode opcode, ByteView payload) {
  websocket::append_frame(link.output_, opcode, payload);
  mark_ready(link);
}

// Starts the closing handshake. The link must have no member.
void Relay::close(RelayConnection& link, websocket::CloseCode code, std::optional<Drop> reason, Time now) {
  if (reason) drops_.add(*reason);
  end_standby(link);
  send_control(link, websocket::Opcode::kClose, websocket::close_payload(code).view());
  set_memberless(link, State::kClosing, now);
}

void Relay::set_memberless(RelayConnection& link, State state, Time now) {
  memberless_.remove(link);
  memberless_.add(link);
  link.state_ = state;
  link.since_ = now;
}

}  // namespace relan::room
