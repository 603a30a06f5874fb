#include "core/transport/room_connection.h"

#include <algorithm>

#include "core/websocket/frame.h"

namespace relan::link {
namespace {

using Kind = Failure::Kind;

// With nothing left to deliver, leaving only spares the others the wait for our seat.
constexpr Duration kGoodbyePatience = std::chrono::seconds(2);

}  // namespace

RoomConnection::RoomConnection(Dialer dialer, Url url, const ConnectionOptions& options, Time now)
    : url_(std::move(url)), options_(options), redial_(std::move(dialer)), deadline_(now + kJoinTimeout) {
  link_ = redial_.dial(url_for_dial());
}

std::optional<room::Event> RoomConnection::poll_event(Time now) {
  while (state_ != State::kEnded) {
    if (auto event = read(now)) return event;
    if (state_ == State::kEnded) break;
    if (now >= deadline_ && state_ == State::kLeaving) return end(std::nullopt);
    if (now >= deadline_) return end(Failure{Kind::kNotARelay, "it opened a WebSocket and offered no seat"});

    if (link_ && now < silent_at()) {
      redial_.stop();
      if (hold_ends_ == kNever || client_.resuming()) break;
      hold_ends_ = kNever;
      failure_.reset();
      return room::Presence{client_.index(), false};
    }
    if (auto event = search(now)) return event;
    if (!pending_) break;
  }
  return std::nullopt;
}

std::optional<room::Event> RoomConnection::read(Time now) {
  if (link_) link_->handle_timeout(now);
  while (link_) {
    const auto message = pending_ ? std::exchange(pending_, std::nullopt) : link_->receive();
    if (!message) return link_->state() == Link::State::kClosed ? handle_closed_link() : std::nullopt;
    if (auto event = handle_message(*message, now)) return event;
  }
  return std::nullopt;
}

std::optional<room::Event> RoomConnection::handle_message(ByteView message, Time now) {
  using ClientState = room::RoomClient::State;
  if (client_.replaces_seat(message)) {
    pending_ = message;
    return lose_seat({Kind::kLost, "it has restarted, or no longer holds our seat"});
  }
  const bool was_resuming = client_.resuming();
  auto event = client_.handle_message(message, now);
  switch (client_.state()) {
    case ClientState::kRoomFull: return end(Failure{Kind::kRoomFull, {}});
    case ClientState::kNotARelay:
      return end(Failure{Kind::kNotARelay, "it is a WebSocket server of another kind"});
    case ClientState::kWaiting:
      link_.reset();
      if (client_.dismissal() == static_cast<uint16_t>(websocket::CloseCode::kRemoved))
        options_.rejoin = false;
      return lose_seat({Kind::kLost, describe_close(client_.dismissal())});
    case ClientState::kSeated: break;
  }
  if (was_resuming && seated_) redial_.note_success(now);
  if (!std::exchange(seated_, true) && state_ != State::kLeaving) {
    state_ = State::kSeated;
    deadline_ = kNever;
    failure_.reset();
  }
  return event;
}

std::optional<room::Event> RoomConnection::handle_closed_link() {
  std::optional<Failure> failure = link_->failure();
  link_.reset();
  if (!failure || (state_ == State::kLeaving && !seated_)) return end(std::nullopt);
  if (state_ == State::kJoining) {
    if (failure->kind == Kind::kLost) failure->kind = Kind::kNotARelay;
    return end(failure);
  }
  if (seated_ && !client_.ticket()) return lose_seat(*failure);
  if (seated_) failure_ = failure;
  return std::nullopt;
}

// A link that is only silent is kept meanwhile, since it may speak first.
std::optional<room::Event> RoomConnection::search(Time now) {
  if (seated_ && hold_ends_ == kNever) {
    hold_ends_ = now + client_.ticket().value().hold;
    if (link_) failure_ = {Kind::kLost, "it has gone silent"};
    return room::Presence{client_.index(), true};
  }
  if (now >= hold_ends_) {
    link_.reset();
    return lose_seat({Kind::kLost, "it has been out of reach for as long as it holds a seat"});
  }
  auto outcome =
      redial_.poll(url_for_dial(), {.urgent = seated_, .parallel = client_.ticket().has_value()}, now);
  if (auto* refusal = std::get_if<Failure>(&outcome)) return end(*refusal);
  if (auto* found = std::get_if<Reconnector::Found>(&outcome)) adopt(std::move(*found), now);
  return std::nullopt;
}

void RoomConnection::adopt(Reconnector::Found found, Time now) {
  link_ = std::move(found.link);
  pending_ = found.message;
  // On a slow path the answer is slow too.
  answer_due_ = now + (client_.ticket() ? std::clamp(2 * found.took, kSilence, 5 * kSilence) : kJoinTimeout);
  if (client_.ticket()) client_.begin_resume(options_.rejoin && state_ != State::kLeaving);
}

void RoomConnection::flush(Time now) {
  redial_.flush();
  if (!link_) return;
  if (resting_ && !client_.resuming()) return link_->flush();
  for (bool more = true; more;) {
    while (more && link_->has_room()) {
      const auto message = client_.poll_message(now);
      more = message.has_value();
      if (more) link_->send(*message);
    }
    link_->flush();
    more = more && link_->has_room();
  }
  if (state_ != State::kLeaving) return;
  extend_leave(now);
  if (client_.has_output() || client_.resuming() || link_->state() == Link::State::kClosing) return;
  link_->close();
  link_->flush();
  // With no ACK to go by, the link knows best whether its last bytes are moving.
  if (!client_.ticket()) deadline_ = kNever;
}

Time RoomConnection::next_deadline() const {
  if (state_ == State::kEnded) return kNever;
  const Time next = std::min({deadline_, redial_.active() ? hold_ends_ : kNever, redial_.next_deadline()});
  if (!link_) return redial_.active() ? next : Time();
  if (pending_ || link_->state() == Link::State::kClosed) return {};
  return std::min({next, link_->next_deadline(), redial_.active() ? kNever : silent_at(),
                   link_->has_room() && !resting_ ? client_.next_deadline() : kNever});
}

void RoomConnection::set_resting(bool resting, Time now) {
  resting = resting && client_.ticket() && state_ == State::kSeated;
  // The relay has been silent because we were.
  if (std::exchange(resting_, resting) && !resting) rested_until_ = now;
}

void RoomConnection::leave(Time now) {
  if (state_ == State::kEnded || state_ == State::kLeaving) return;
  if (state_ == State::kRejoining && !link_) return abandon();
  set_resting(false, now);
  state_ = State::kLeaving;
  owed_ = SIZE_MAX;
  extend_leave(now);
}

void RoomConnection::extend_leave(Time now) {
  const size_t owed = client_.backlog() + client_.unacknowledged();
  if (owed >= std::exchange(owed_, owed)) return;
  deadline_ = now + kLeavePatience;
  if (const auto& ticket = client_.ticket()) {
    deadline_ = owed > 0 ? std::max(deadline_, now + ticket->hold) : now + kGoodbyePatience;
  }
}

std::optional<room::Event> RoomConnection::lose_seat(Failure failure) {
  if (state_ == State::kLeaving) return end(std::nullopt);
  if (!options_.rejoin) return end(std::move(failure));
  state_ = State::kRejoining;
  failure_ = std::move(failure);
  hold_ends_ = kNever;
  seated_ = false;
  client_.reset();
  return room::RoomExited{};
}

std::optional<room::Event> RoomConnection::end(std::optional<Failure> failure) {
  state_ = State::kEnded;
  failure_ = std::move(failure);
  if (link_) {
    link_->close();
    link_->flush();
  }
  link_.reset();
  pending_.reset();
  redial_.stop();
  client_.reset();
  if (std::exchange(seated_, false)) return room::RoomExited{};
  return std::nullopt;
}

Url RoomConnection::url_for_dial() const {
  room::JoinRequest request{.extended = true, .tag = options_.tag, .hold_seconds = options_.hold_seconds};
  if (client_.ticket()) request.resume = client_.ticket()->token;
  Url url = url_;
  url.target = room::add_parameters(url_.target, request);
  return url;
}

Time RoomConnection::silent_at() const {
  if (state_ == State::kRejoining || client_.resuming()) return answer_due_;
  if (!seated_ || !client_.ticket() || resting_) return kNever;
  return std::max(link_->last_heard() + kSilence, rested_until_ + kSilence);
}

}  // namespace relan::link
