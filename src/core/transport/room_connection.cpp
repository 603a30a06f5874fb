#include "core/transport/room_connection.h"

#include <algorithm>

#include "core/link/host_link.h"
#include "core/websocket/frame.h"

namespace relan::transport {
namespace {

using Kind = link::Failure::Kind;

// Timeout for leaving once everything is delivered. Without a clean close, peers only see us leave later.
constexpr Duration kCloseTimeout = std::chrono::seconds(2);
constexpr const char* kOtherServer = "it is a WebSocket server of another kind";

}  // namespace

RoomConnection::RoomConnection(const link::Network& network, const link::Invite& invite,
                               const ConnectionOptions& options, Time now)
    : url_(invite.url),
      options_(options),
      reconnector_(link::dialer_for(network, invite)),
      deadline_(now + kJoinTimeout + (invite.is_hosted() ? link::kHostTimeout : Duration())) {
  if (invite.secret) prover_.emplace(*invite.secret, network.random);
  awaits_challenge_ = is_keyed();
  link_ = reconnector_.dial(url_for_dial());
}

std::optional<room::Event> RoomConnection::poll_event(Time now) {
  while (state_ != State::kEnded) {
    if (auto event = read(now)) return event;
    if (state_ == State::kEnded) break;
    if (now >= deadline_ && state_ == State::kLeaving) return end(std::nullopt);
    if (now >= deadline_)
      return end(link::Failure{Kind::kNotARelay, "it opened a WebSocket and did not admit us to a room"});

    if (link_ && now < silence_deadline()) {
      reconnector_.stop();
      if (hold_deadline_ == kNever || client_.resuming()) break;
      hold_deadline_ = kNever;
      failure_.reset();
      return room::Presence{client_.index(), false};
    }
    if (auto event = reconnect(now)) return event;
    if (!unhandled_message_) break;
  }
  return std::nullopt;
}

std::optional<room::Event> RoomConnection::read(Time now) {
  if (link_) link_->handle_timeout(now);
  while (link_) {
    const auto message =
        unhandled_message_ ? std::exchange(unhandled_message_, std::nullopt) : link_->receive();
    if (!message) return link_->state() == link::Link::State::kClosed ? handle_closed_link() : std::nullopt;
    if (auto event = handle_message(*message, now)) return event;
  }
  return std::nullopt;
}

std::optional<room::Event> RoomConnection::handle_message(ByteView message, Time now) {
  using ClientState = room::RoomClient::State;
  if (awaits_challenge_) return handle_challenge(message);
  if (detach_if_refused(message)) return std::nullopt;
  constexpr auto kShutdown = static_cast<uint16_t>(websocket::CloseCode::kGoingAway);
  if (may_outlast_ && outlasts_until_ == kNever && joined_ && client_.ticket() &&
      room::parse_dismissal(message, client_.index()) == kShutdown) {
    link_.reset();
    failure_ = {Kind::kLost, link::describe_close(kShutdown)};
    relay_shut_down_ = true;
    return std::nullopt;
  }
  if (client_.ends_membership(message)) {
    unhandled_message_ = message;
    return lose_membership({Kind::kLost, "it has restarted, or no longer keeps our place in the room"});
  }
  const bool was_resuming = client_.resuming();
  auto event = client_.handle_message(message, now);
  switch (client_.state()) {
    case ClientState::kRoomFull: return end(link::Failure{Kind::kRoomFull, {}});
    case ClientState::kNotARelay: return end(link::Failure{Kind::kNotARelay, kOtherServer});
    case ClientState::kWaiting:  // the relay has just ended our membership
      link_.reset();
      if (client_.close_code() == static_cast<uint16_t>(websocket::CloseCode::kRemoved))
        options_.rejoin = false;
      return lose_membership({Kind::kLost, link::describe_close(client_.close_code())});
    case ClientState::kInRoom: break;
  }
  if (is_keyed() && !client_.keyed()) return end(link::Failure{Kind::kPlainOnly});
  relay_shut_down_ = false;
  if (was_resuming && joined_) reconnector_.note_success(now);
  if (!std::exchange(joined_, true) && state_ != State::kLeaving) {
    state_ = State::kInRoom;
    deadline_ = kNever;
    failure_.reset();
  }
  return event;
}

bool RoomConnection::detach_if_refused(ByteView message) {
  if (!link::kHasUdp || !detaches_ || !joined_ || state_ == State::kLeaving) return false;
  const auto code = room::parse_dismissal(message, client_.index());
  if (code ? *code == static_cast<uint16_t>(websocket::CloseCode::kRemoved)
           : !client_.ends_membership(message))
    return false;
  if (code) failure_ = {Kind::kLost, link::describe_close(*code)};
  detach(code == static_cast<uint16_t>(websocket::CloseCode::kGoingAway) ? Detached::kRelayGone
                                                                         : Detached::kRefused);
  return true;
}

void RoomConnection::detach(Detached why) {
  if (!joined_ || state_ == State::kLeaving) return abandon();
  detached_ = why;
  if (!failure_) failure_ = {Kind::kLost, "the room has moved"};
  link_.reset();
  unhandled_message_.reset();
  reconnector_.stop();
}

std::optional<room::Event> RoomConnection::handle_challenge(ByteView message) {
  const auto proof = prover().answer(message);
  if (!proof) {
    const bool is_relay =
        room::parse_welcome(message) || Reader(message).u8() == static_cast<uint8_t>(room::Type::kFull);
    return end(is_relay ? link::Failure{Kind::kPlainOnly} : link::Failure{Kind::kNotARelay, kOtherServer});
  }
  awaits_challenge_ = false;
  link_->send(*proof);
  return std::nullopt;
}

std::optional<room::Event> RoomConnection::replace_membership(std::string reason) {
  // Without a ticket, only closing the link ends the old membership at the relay.
  if (link_ && !client_.ticket()) link_->close();
  if (link_) link_->flush();
  if (options_.rejoin && state_ != State::kLeaving) link_.reset();
  unhandled_message_.reset();
  return lose_membership({Kind::kLost, std::move(reason)});
}

std::optional<room::Event> RoomConnection::handle_closed_link() {
  std::optional<link::Failure> failure = link_->failure();
  link_.reset();
  if (!failure || (state_ == State::kLeaving && !joined_)) return end(std::nullopt);
  if (state_ == State::kJoining) {
    if (failure->kind == Kind::kLost) failure->kind = Kind::kNotARelay;
    return end(failure);
  }
  if (joined_ && !client_.ticket()) return lose_membership(*failure);
  if (joined_) failure_ = failure;
  return std::nullopt;
}

// Runs while the link is down or silent. A silent link stays open, because it may recover first.
std::optional<room::Event> RoomConnection::reconnect(Time now) {
  if (joined_ && hold_deadline_ == kNever) {
    hold_deadline_ = now + client_.ticket().value().hold;
    if (link_) failure_ = {Kind::kLost, "it has gone silent"};
    return room::Presence{client_.index(), true};
  }
  const bool detaches = link::kHasUdp && detaches_ && joined_ && state_ != State::kLeaving;
  if (detaches && detached_ == Detached::kNo && now >= hold_deadline_) detach(Detached::kRelayGone);
  if (detached_ != Detached::kNo) return std::nullopt;
  if (now >= expiry()) {
    link_.reset();
    if (std::exchange(relay_shut_down_, false)) return lose_membership(failure_.value());
    return lose_membership(
        {Kind::kLost, "it has been out of reach for as long as it keeps a place in the room"});
  }
  const link::Reconnector::Policy policy{.urgent = joined_, .parallel = client_.ticket().has_value()};
  auto outcome = reconnector_.poll(url_for_dial(), policy, now);
  if (auto* refusal = std::get_if<link::Failure>(&outcome)) {
    if (!detaches) return end(*refusal);
    detach(Detached::kRelayGone);
  }
  if (auto* opened = std::get_if<link::Reconnector::Opened>(&outcome)) {
    link_ = std::move(opened->link);
    unhandled_message_ = opened->message;
    awaits_challenge_ = is_keyed();
    // A path that was slow to connect will also be slow to answer RESUME.
    const Duration resume_timeout =
        std::clamp(2 * opened->connect_time, kSilenceTimeout, 5 * kSilenceTimeout);
    answer_deadline_ = now + (client_.ticket() ? resume_timeout : kJoinTimeout);
    if (client_.ticket()) client_.begin_resume(options_.rejoin && !detaches && state_ != State::kLeaving);
  }
  return std::nullopt;
}

void RoomConnection::flush(Time now) {
  reconnector_.flush();
  if (!link_) return;
  if (awaits_challenge_ && state_ == State::kLeaving && !joined_) link_->close();
  if (awaits_challenge_ || (paused_ && !client_.resuming())) return link_->flush();
  for (bool more = true; more;) {
    while (more && link_->has_space()) {
      const auto message = client_.poll_message(now);
      more = message.has_value();
      if (more) link_->send(*message);
    }
    link_->flush();
    more = more && link_->has_space();
  }
  if (state_ != State::kLeaving) return;
  extend_leave_deadline(now);
  if (client_.has_output() || client_.resuming() || client_.awaits_sync() ||
      link_->state() == link::Link::State::kClosing)
    return;
  link_->close();
  link_->flush();
  // Without ACKs we cannot see progress, so rely on the link's own close timeout.
  if (!client_.ticket()) deadline_ = kNever;
}

Time RoomConnection::next_deadline() const {
  if (state_ == State::kEnded) return kNever;
  if (detached_ != Detached::kNo) return hold_deadline_ == kNever ? Time() : kNever;
  const Time next =
      std::min({deadline_, reconnector_.active() ? expiry() : kNever, reconnector_.next_deadline()});
  if (!link_) return reconnector_.active() ? next : Time();
  if (unhandled_message_ || link_->state() == link::Link::State::kClosed) return {};
  return std::min({next, link_->next_deadline(), reconnector_.active() ? kNever : silence_deadline(),
                   link_->has_space() && !paused_ && !awaits_challenge_ ? client_.next_deadline() : kNever});
}

void RoomConnection::set_paused(bool paused, Time now) {
  paused = paused && client_.ticket() && state_ == State::kInRoom;
  // The relay sends no heartbeats while we are paused, so restart the silence timer.
  if (std::exchange(paused_, paused) && !paused) unpaused_at_ = now;
}

void RoomConnection::set_has_direct_path(bool has_path, Time now) {
  if (has_path) outlasts_until_ = kNever;
  if (!has_path && outlasts_until_ == kNever)
    outlasts_until_ = now + client_.ticket().value_or(room::Ticket()).hold;
}

void RoomConnection::leave(Time now) {
  if (state_ == State::kEnded || state_ == State::kLeaving) return;
  if ((state_ == State::kRejoining && !link_) || detached_ != Detached::kNo) return abandon();
  set_paused(false, now);
  state_ = State::kLeaving;
  undelivered_ = SIZE_MAX;
  extend_leave_deadline(now);
}

void RoomConnection::extend_leave_deadline(Time now) {
  const size_t undelivered = client_.backlog() + client_.unacknowledged();
  if (undelivered >= std::exchange(undelivered_, undelivered)) return;
  deadline_ = now + kLeaveTimeout;
  if (const auto& ticket = client_.ticket())
    deadline_ = undelivered > 0 ? std::max(deadline_, now + ticket->hold) : now + kCloseTimeout;
}

std::optional<room::Event> RoomConnection::lose_membership(link::Failure failure) {
  if (state_ == State::kLeaving) return end(std::nullopt);
  if (!options_.rejoin) return end(std::move(failure));
  state_ = State::kRejoining;
  detached_ = Detached::kNo;
  failure_ = std::move(failure);
  hold_deadline_ = kNever;
  outlasts_until_ = {};
  relay_shut_down_ = false;
  joined_ = false;
  client_.reset();
  return room::MembershipEnded{};
}

std::optional<room::Event> RoomConnection::end(std::optional<link::Failure> failure) {
  state_ = State::kEnded;
  failure_ = std::move(failure);
  if (link_) {
    link_->close();
    link_->flush();
  }
  link_.reset();
  unhandled_message_.reset();
  reconnector_.stop();
  client_.reset();
  if (std::exchange(joined_, false)) return room::MembershipEnded{};
  return std::nullopt;
}

link::Url RoomConnection::url_for_dial() const {
  room::JoinRequest request{.extended = true, .tag = options_.tag, .hold_seconds = options_.hold_seconds};
  if (client_.ticket()) request.resume = client_.ticket()->token;
  link::Url url = url_;
  url.target = room::add_parameters(url_.target, request);
  return url;
}

// When a membership whose link is down ends.
Time RoomConnection::expiry() const {
  if (detaches_ && joined_) return hold_deadline_;
  return std::max(may_outlast_ ? outlasts_until_ : Time(), relay_shut_down_ ? Time() : hold_deadline_);
}

Time RoomConnection::silence_deadline() const {
  if (state_ == State::kRejoining || client_.resuming()) return answer_deadline_;
  if (!joined_ || !client_.ticket() || paused_) return kNever;
  return std::max(link_->last_received() + kSilenceTimeout, unpaused_at_ + kSilenceTimeout);
}

}  // namespace relan::transport
