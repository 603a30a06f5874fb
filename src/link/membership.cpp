#include "link/membership.h"

#include <algorithm>

#include "room/request.h"

namespace relan::link {

Membership::Membership(const Dialer& dialer, const Url& url, uint8_t tag, Time now)
    : deadline_(now + kJoinTimeout) {
  Url asking = url;
  asking.target = room::add_parameters(url.target, {.extended = true, .tag = tag});
  link_ = dialer(asking);
}

std::optional<room::Event> Membership::poll_event(Time now) {
  using Kind = Failure::Kind;
  if (state_ == State::kEnded) return std::nullopt;
  link_->handle_timeout(now);
  while (const auto message = link_->receive()) {
    const auto event = client_.handle_message(*message);
    if (client_.state() == room::Client::State::kRoomFull) return end(Failure{Kind::kRoomFull, {}});
    if (client_.state() == room::Client::State::kNotARelay) {
      return end(Failure{Kind::kNotARelay, "it is a WebSocket server of another kind"});
    }
    if (state_ == State::kJoining) {
      state_ = State::kSeated;
      deadline_ = kNever;
    }
    if (event) return event;
  }
  if (link_->state() == Link::State::kClosed) {
    std::optional<Failure> failure = state_ == State::kLeaving ? std::nullopt : link_->failure();
    if (failure && failure->kind == Kind::kLost && state_ == State::kJoining) {
      failure->kind = Kind::kNotARelay;
    }
    return end(failure);
  }
  if (now < deadline_) return std::nullopt;
  if (state_ == State::kLeaving) return end(std::nullopt);
  return end(Failure{Kind::kNotARelay, "it opened a WebSocket and offered no seat"});
}

void Membership::flush(Time now) {
  if (state_ == State::kEnded) return;
  link_->flush();
  while (link_->has_room() && client_.has_output()) {
    while (link_->has_room()) {
      const auto message = client_.poll_message(now);
      if (!message) break;
      link_->send(*message);
    }
    link_->flush();
    if (state_ == State::kLeaving) deadline_ = now + kLeavePatience;
  }
  if (state_ == State::kLeaving && !client_.has_output() && link_->state() != Link::State::kClosing) {
    link_->close();
    link_->flush();
    deadline_ = kNever;
  }
}

Time Membership::next_deadline() const {
  if (state_ == State::kEnded) return kNever;
  if (link_->state() == Link::State::kClosed) return {};
  return std::min(deadline_, link_->next_deadline());
}

void Membership::leave(Time now) {
  if (state_ == State::kEnded || state_ == State::kLeaving) return;
  state_ = State::kLeaving;
  deadline_ = now + kLeavePatience;
}

std::optional<room::Event> Membership::end(std::optional<Failure> failure) {
  const bool was_seated = client_.state() == room::Client::State::kSeated;
  state_ = State::kEnded;
  failure_ = std::move(failure);
  link_->close();
  link_->flush();
  link_.reset();
  client_.reset();
  if (was_seated) return room::Unseated{};
  return std::nullopt;
}

}  // namespace relan::link
