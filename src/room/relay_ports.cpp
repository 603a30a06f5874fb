// The life of a WebSocket connection: its control frames, keep-alive and closing.
#include <algorithm>

#include "room/relay.h"

namespace relan::room {
namespace {

// One pass over everyone costs less than a timer for each, which every message would have to move.
constexpr Duration kSweepInterval = std::chrono::milliseconds(250);
constexpr Duration kTrimInterval = std::chrono::seconds(10);

// Pings are not answered once this much waits for a client that is not reading.
constexpr size_t kMaxOutputForPong = 256 * kKiB;

}  // namespace

void Relay::handle_input(Port& port, MutableBytes input, Time now) {
  if (port.state_ == Port::State::kOpen) {
    port.since_ = now;
    port.pinged_ = false;
  }
  while (port.state_ == Port::State::kOpen || port.state_ == Port::State::kClosing) {
    const auto message = port.decoder_.next(input);
    if (!message) break;
    handle_frame(port, *message, now);
    if (!overflowed_.empty()) remove_overflowed(now);
  }
  if (const ws::CloseCode error = port.decoder_.error();
      error != ws::CloseCode::kNone && port.state_ == Port::State::kOpen) {
    close(port, error, error == ws::CloseCode::kTooLarge ? Drop::kMessageTooLarge : Drop::kProtocolError,
          now);
    port.state_ = Port::State::kClosed;  // its Close could not be told from the rest
    remove_overflowed(now);
  }
}

void Relay::handle_frame(Port& port, const ws::Message& message, Time now) {
  if (message.opcode == ws::Opcode::kClose) {
    if (port.state_ == Port::State::kOpen) close(port, ws::CloseCode::kNone, std::nullopt, now);
    port.state_ = Port::State::kClosed;
    wake(port);
    return;
  }
  if (port.state_ != Port::State::kOpen) return;
  if (message.opcode == ws::Opcode::kBinary) {
    handle_message(*port.seat_, message.payload, now);
  } else if (message.opcode == ws::Opcode::kPing && port.output_.size() < kMaxOutputForPong) {
    send_control(port, ws::Opcode::kPong, message.payload);
  } else if (message.opcode == ws::Opcode::kPing) {
    drops_.add(Drop::kPingUnanswered);
  } else if (message.opcode == ws::Opcode::kText) {
    drops_.add(Drop::kUnknownMessage);
  }
}

void Relay::handle_disconnect(Port& port, Time now) {
  if (port.seat_ != nullptr) {
    remove(*port.seat_, std::nullopt, now);
    remove_overflowed(now);
  } else if (port.state_ != Port::State::kNew) {
    std::erase(closing_, &port);
  }
  if (port.listed_) {
    *std::find(awake_.begin() + static_cast<ptrdiff_t>(next_awake_), awake_.end(), &port) = nullptr;
  }
  port.listed_ = false;
  port.state_ = Port::State::kDead;
}

void Relay::handle_timeout(Time now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + kSweepInterval;
  const bool trim = now >= next_trim_;
  if (trim) next_trim_ = now + kTrimInterval;

  for (Seat* seat : all_seats()) check_silence(*seat, trim, now);
  remove_overflowed(now);
  for (Port* port : closing_) {
    if (now - port->since_ < limits_.close_wait) continue;
    port->state_ = Port::State::kDead;
    wake(*port);
  }
}

void Relay::check_silence(Seat& seat, bool trim, Time now) {
  Port& port = *seat.port;
  if (trim) {
    port.output_.trim();
    port.decoder_.trim();
    if (seat.queue) seat.queue->trim();
  }
  const Duration silence = now - port.since_;
  if (silence >= limits_.dead_after) {
    close(port, ws::CloseCode::kPolicy, Drop::kSilent, now);
  } else if (silence >= limits_.ping_after && !std::exchange(port.pinged_, true)) {
    send_control(port, ws::Opcode::kPing, {});
  }
}

void Relay::close_all(Time now) {
  // Everyone is told first, so that nobody hears of the others leaving.
  const std::vector<Seat*> seats = all_seats();
  for (Seat* seat : seats) seat->overflowed = true;
  for (Seat* seat : seats) {
    Port& port = *seat->port;
    refill(port, SIZE_MAX, now);  // a host's last bytes may still wait for a slow guest
    close(port, ws::CloseCode::kGoingAway, std::nullopt, now);
  }
}

Port* Relay::poll_port() {
  while (next_awake_ < awake_.size()) {
    Port* port = awake_[next_awake_++];
    if (port == nullptr) continue;
    port->listed_ = false;
    return port;
  }
  awake_.clear();
  next_awake_ = 0;
  return nullptr;
}

void Relay::send_control(Port& port, ws::Opcode opcode, ByteView payload) {
  ws::append_frame(port.output_, opcode, payload);
  wake(port);
}

void Relay::close(Port& port, ws::CloseCode code, std::optional<Drop> reason, Time now) {
  if (reason) drops_.add(*reason);
  if (port.seat_ != nullptr) remove(*port.seat_, reason, now);
  send_control(port, ws::Opcode::kClose, ws::close_payload(code).view());
  port.state_ = Port::State::kClosing;
  port.since_ = now;
  closing_.push_back(&port);
}

}  // namespace relan::room
