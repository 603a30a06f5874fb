// Seats that outlive a connection.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

// It takes the same time wherever they differ.
bool same(const Token& a, const Token& b) {
  unsigned difference = 0;
  for (size_t i = 0; i < a.size(); ++i) difference |= unsigned{a[i]} ^ b[i];
  return difference == 0;
}

MemberState* find_seat(const Room& room, const Token& token) {
  const auto found = std::ranges::find_if(room.seats, [&](const auto& seat) {
    const ResumeState* hold = seat->hold.get();
    return hold &&
           (same(hold->ticket.token, token) || (hold->earlier_token && same(*hold->earlier_token, token)));
  });
  return found == room.seats.end() ? nullptr : found->get();
}

}  // namespace

bool Relay::waive_dial(const JoinRequest& request, Time now) {
  constexpr Duration kMinute = std::chrono::minutes(1);
  const auto room = request.resume ? rooms_.find(request.room) : rooms_.end();
  const MemberState* seat = room == rooms_.end() ? nullptr : find_seat(*room->second, *request.resume);
  // The earlier token could be made up, and would then open a new seat each time for nothing.
  if (seat == nullptr || !same(seat->hold->ticket.token, *request.resume)) return false;
  const auto same_seat = [&](const RelayConnection* port) {
    return port->standby_->request.resume == request.resume;
  };
  if (std::ranges::count_if(seat->room->standing_by, same_seat) >= kFreeDialsAtOnce) return false;
  Time& paid_until = seat->hold->dials_paid_until;
  if (paid_until >= now + kMinute) return false;
  paid_until = std::max(paid_until, now) + kMinute / kFreeDialsPerMinute;
  return true;
}

void Relay::give_hold(MemberState& seat, Duration time, Time now) {
  Writer<sizeof(Token)> secret;
  secret.u64(random_()).u64(random_());
  Ticket ticket{.hold = std::min(time, limits_.max_hold)};
  std::ranges::copy(secret.view(), ticket.token.begin());
  seat.hold = std::make_unique<ResumeState>(ResumeState{.ledger = RetransmitBuffer(now), .ticket = ticket});
  ++hold_count_;
}

void Relay::stand_by(RelayConnection& port, Room& room, const JoinRequest& request, Time now) {
  port.standby_ = std::make_unique<RelayConnection::Standby>(RelayConnection::Standby{request, &room});
  if (const MemberState* seat = find_seat(room, request.resume.value())) {
    port.standby_->paid_until = seat->paid_until;
    port.standby_->dials_paid_until = seat->hold->dials_paid_until;
  }
  room.standing_by.push_back(&port);
  let_go(port, RelayConnection::State::kStandby, now);
}

// A member dials several times while its link is down, and says RESUME on the one connection it chooses.
void Relay::handle_resume(RelayConnection& port, ByteView message, Time now) {
  const auto resume = parse_resume(message);
  if (!resume) return close(port, websocket::CloseCode::kProtocolError, Drop::kProtocolError, now);
  const auto [request, room, paid_until, dials_paid_until, size] = *port.standby_;
  const Token& token = request.resume.value();
  MemberState* seat = find_seat(*room, token);
  if (seat != nullptr && resume->attempt <= seat->hold->attempt) {
    return close(port, websocket::CloseCode::kNormal, Drop::kStaleResume, now);
  }

  if (seat != nullptr && resume->keep_seat && same(seat->hold->ticket.token, token) &&
      seat->hold->ledger.handle_ack(resume->received, now)) {
    if (seat->port == nullptr) --detached_count_;
    attach(*seat, port, now);
    ++resume_count_;
    seat->hold->attempt = resume->attempt;
    seat->hold->ledger.rewind(now);
    send_control(port, websocket::Opcode::kBinary, seat->hold->ledger.make_ack(now).view());
    set_away(*seat, false, now);
    surcharge_ += seat->hold->ledger.bytes();  // or asking for replays would be free
    return;
  }

  if (seat != nullptr) evict(*seat, websocket::CloseCode::kNormal, std::nullopt, now);
  if (!resume->rejoin) {
    send_control(port, websocket::Opcode::kBinary, encode_dismissal(resume->index, 0).view());
    return close(port, websocket::CloseCode::kNormal, std::nullopt, now);
  }
  if (MemberState* taken = take_seat(port, *room, request, resume->index, now)) {
    taken->paid_until = paid_until;
    taken->hold->dials_paid_until = dials_paid_until;
    taken->hold->earlier_token = token;
    taken->hold->attempt = resume->attempt;
  }
}

void Relay::attach(MemberState& seat, RelayConnection& port, Time now) {
  if (RelayConnection* earlier = std::exchange(seat.port, &port)) {
    earlier->seat_ = nullptr;
    let_go(*earlier, RelayConnection::State::kDead, now);
    wake(*earlier);
  }
  end_standby(port);
  unseated_.remove(port);
  port.seat_ = &seat;
  port.state_ = RelayConnection::State::kOpen;
  port.since_ = now;
}

void Relay::end_standby(RelayConnection& port) {
  const auto standby = std::move(port.standby_);
  if (!standby) return;
  std::erase(standby->room->standing_by, &port);
  forget_if_empty(*standby->room);
}

// Nothing is sent to a member who is away. If only its own messages are lost, that is how it finds out.
void Relay::set_away(MemberState& seat, bool away, Time now) {
  if (std::exchange(seat.member.away, away) == away) return;
  seat.hold->away_since = now;
  if (!away) wake(*seat.port);
  observe(seat, away ? Change::What::kAway : Change::What::kBack);
  const std::array message = {static_cast<uint8_t>(away ? Type::kAway : Type::kBack), seat.member.index};
  for (const auto& other : seat.room->seats) {
    if (other.get() != &seat && other->member.extended) announce(*other, seat.member.index, message, now);
  }
}

void Relay::handle_ack(MemberState& seat, uint32_t count, Time now) {
  if (!seat.hold->ledger.handle_ack(count, now)) return drops_.add(Drop::kUnknownMessage);
  if (seat.queue && !seat.queue->empty()) wake(*seat.port);  // the window may have opened
}

}  // namespace relan::room
