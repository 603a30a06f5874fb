// The life of a WebSocket connection: its input, control frames and closing.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

using State = RelayConnection::State;

// Pings are not answered once this much waits for a client that is not reading.
constexpr size_t kMaxOutputForPong = 256 * kKiB;
// A port that stands by has only RESUME to say, and no rate limit to say more under.
constexpr size_t kMaxStandbyInput = 1 * kKiB;
constexpr Duration kRateBurst = std::chrono::seconds(1);

bool takes_input(State state) {
  return state == State::kOpen || state == State::kStandby || state == State::kClosing;
}

}  // namespace

void Relay::handle_input(RelayConnection& port, MutableBytes input, Time now, size_t on_wire) {
  const size_t size = std::max(input.size(), on_wire);
  surcharge_ = 0;
  if (port.state_ == State::kOpen) {
    port.since_ = now;
    port.pinged_ = false;
    if (port.seat_->member.away) handle_input_while_away(*port.seat_, input, now);
  }
  while (!input.empty() && takes_input(port.state_)) {
    const auto message = port.decoder_.next(input);
    if (!message) break;
    handle_frame(port, *message, now);
    if (!overflowed_.empty()) remove_overflowed(now);
  }

  websocket::CloseCode error = port.decoder_.error();
  if (port.standby_) port.standby_->received += size;
  if (port.standby_ && port.standby_->received > kMaxStandbyInput) error = websocket::CloseCode::kTooLarge;
  if (error != websocket::CloseCode::kNone &&
      (port.state_ == State::kOpen || port.state_ == State::kStandby)) {
    const Drop reason =
        error == websocket::CloseCode::kTooLarge ? Drop::kMessageTooLarge : Drop::kProtocolError;
    port.seat_ != nullptr ? evict(*port.seat_, error, reason, now) : close(port, error, reason, now);
    port.state_ = State::kClosed;  // its Close could not be told from the rest
  }
  if (!overflowed_.empty()) remove_overflowed(now);
  if (port.seat_ != nullptr && limits_.max_rate > 0) charge(*port.seat_, size + surcharge_, now);
}

// A browser answers pings for a page that stands still. That keeps the seat, and is no return.
void Relay::handle_input_while_away(MemberState& seat, ByteView input, Time now) {
  constexpr uint8_t kPong = 0x80 | static_cast<uint8_t>(websocket::Opcode::kPong);
  constexpr size_t kEmptyFrame = 6;
  if (input.size() == kEmptyFrame && input[0] == kPong) {
    seat.hold->away_since = now;
  } else {
    set_away(seat, false, now);
  }
}

void Relay::handle_frame(RelayConnection& port, const websocket::Message& message, Time now) {
  if (message.opcode == websocket::Opcode::kBinary && port.state_ == State::kOpen) {
    return handle_message(*port.seat_, message.payload, now);
  }
  if (message.opcode == websocket::Opcode::kClose) {
    if (port.seat_ != nullptr) remove(*port.seat_, std::nullopt, now);
    if (port.state_ != State::kClosing) close(port, websocket::CloseCode::kNone, std::nullopt, now);
    port.state_ = State::kClosed;
    return wake(port);
  }
  if (port.state_ == State::kClosing) return;
  if (message.opcode == websocket::Opcode::kBinary) {
    handle_resume(port, message.payload, now);
  } else if (message.opcode == websocket::Opcode::kPing && port.output_.size() < kMaxOutputForPong) {
    send_control(port, websocket::Opcode::kPong, message.payload);
  } else if (message.opcode == websocket::Opcode::kPing) {
    drops_.add(Drop::kPingUnanswered);
  } else if (message.opcode == websocket::Opcode::kText) {
    drops_.add(Drop::kUnknownMessage);
  }
}

// A sender that is ahead of its rate is not read, and TCP passes that on to it.
void Relay::charge(MemberState& seat, size_t bytes, Time now) {
  const Duration cost(uint64_t{bytes} * 1'000'000 / limits_.max_rate);
  seat.paid_until = std::max(seat.paid_until, now - kRateBurst) + cost;
  if (seat.paid_until <= now) return;
  RelayConnection& port = *seat.port;
  port.since_ = seat.paid_until;  // the silence is of our making
  next_unpause_ = std::min(next_unpause_, seat.paid_until);
  if (std::exchange(port.paused_, true)) return;
  drops_.add(Drop::kSenderSlowed);
  paused_.push_back(&port);
  wake(port);
}

void Relay::unpause_due(Time now) {
  next_unpause_ = kNever;
  std::erase_if(paused_, [&](RelayConnection* port) {
    if (port->seat_ != nullptr && port->seat_->paid_until > now) {
      next_unpause_ = std::min(next_unpause_, port->seat_->paid_until);
      return false;
    }
    port->paused_ = false;
    wake(*port);
    return true;
  });
}

void Relay::turn_away(RelayConnection& port, Time now) {
  require(port.state_ == State::kNew);
  let_go(port, State::kClosed, now);
  wake(port);
}

void Relay::handle_disconnect(RelayConnection& port, Time now) {
  if (MemberState* seat = port.seat_; seat != nullptr && seat->hold) {
    seat->port = nullptr;
    port.seat_ = nullptr;
    ++detached_count_;
    set_away(*seat, true, now);
  } else if (seat != nullptr) {
    remove(*seat, std::nullopt, now);
  }
  remove_overflowed(now);
  end_standby(port);
  unseated_.remove(port);
  if (std::exchange(port.paused_, false)) std::erase(paused_, &port);
  if (std::exchange(port.listed_, false)) {
    *std::find(awake_.begin() + static_cast<ptrdiff_t>(next_awake_), awake_.end(), &port) = nullptr;
  }
  port.state_ = State::kDead;
}

RelayConnection* Relay::poll_port() {
  while (next_awake_ < awake_.size()) {
    RelayConnection* port = awake_[next_awake_++];
    if (port == nullptr) continue;
    port->listed_ = false;
    return port;
  }
  awake_.clear();
  next_awake_ = 0;
  return nullptr;
}

void Relay::send_control(RelayConnection& port, websocket::Opcode opcode, ByteView payload) {
  websocket::append_frame(port.output_, opcode, payload);
  wake(port);
}

// For a port that has no seat.
void Relay::close(RelayConnection& port, websocket::CloseCode code, std::optional<Drop> reason, Time now) {
  if (reason) drops_.add(*reason);
  end_standby(port);
  send_control(port, websocket::Opcode::kClose, websocket::close_payload(code).view());
  let_go(port, State::kClosing, now);
}

void Relay::let_go(RelayConnection& port, State state, Time now) {
  unseated_.remove(port);
  unseated_.add(port);
  port.state_ = state;
  port.since_ = now;
}

}  // namespace relan::room
