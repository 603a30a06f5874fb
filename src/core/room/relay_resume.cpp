// The parts of Relay that hold a member's place while its link is down, and resume on a new link.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

// In a keyed room the token is no secret, so `client`, if known, must be the client that joined.
MemberState* find_by_token(const Room& room, const Token& token,
                           const std::optional<ProvenClient>& client = {}) {
  const auto found = std::ranges::find_if(room.members, [&](const auto& member) {
    if (client && member->keys->client_key != client->client_key) return false;
    const ResumeState* hold = member->hold.get();
    return hold && (crypto::equal(hold->ticket.token, token) ||
                    (hold->previous_token && crypto::equal(*hold->previous_token, token)));
  });
  return found == room.members.end() ? nullptr : found->get();
}

}  // namespace

bool Relay::exempt_resume(const JoinRequest& request, Time now) {
  constexpr Duration kMinute = std::chrono::minutes(1);
  const auto room = request.resume ? rooms_.find(request.room) : rooms_.end();
  const MemberState* member = room == rooms_.end() ? nullptr : find_by_token(*room->second, *request.resume);
  // Accept only the current token. A client can invent a previous_token, and so gain unlimited exemptions.
  if (member == nullptr || !crypto::equal(member->hold->ticket.token, *request.resume)) return false;
  const auto has_same_token = [&](const RelayConnection* link) {
    return link->standby_->request.resume == request.resume;
  };
  if (std::ranges::count_if(member->room->standby_links, has_same_token) >= kFreeDialsAtOnce) return false;
  return member->hold->dials.try_spend(kMinute / kFreeDialsPerMinute, kMinute, now);
}

void Relay::issue_ticket(MemberState& member, Duration time, Time now) {
  Writer<sizeof(Token)> secret;
  secret.u64(random_()).u64(random_());
  Ticket ticket{.hold = std::min(time, limits_.max_hold)};
  std::ranges::copy(secret.view(), ticket.token.begin());
  member.hold =
      std::make_unique<ResumeState>(ResumeState{.retransmit = RetransmitBuffer(now), .ticket = ticket});
  ++hold_count_;
}

void Relay::begin_standby(RelayConnection& link, Room& room, const JoinRequest& request, Time now) {
  link.standby_ = std::make_unique<RelayConnection::Standby>(RelayConnection::Standby{request, &room});
  if (const MemberState* member = request.resume ? find_by_token(room, *request.resume) : nullptr) {
    link.standby_->paid_until = member->paid_until;
    link.standby_->dials = member->hold->dials;
  }
  room.standby_links.push_back(&link);
  set_memberless(link, RelayConnection::State::kStandby, now);
}

// A client opens several new links while its link is down, and sends RESUME on only one of them.
void Relay::handle_resume(RelayConnection& link, ByteView message, Time now) {
  const auto resume = parse_resume(message);
  if (!resume) return close(link, websocket::CloseCode::kProtocolError, Drop::kProtocolError, now);
  // Copies, because attaching the link destroys its standby state.
  const JoinRequest request = link.standby_->request;
  Room* const room = link.standby_->room;
  const Time paid_until = link.standby_->paid_until;
  const RateLimit dials = link.standby_->dials;
  const Token& token = request.resume.value();
  if (dismissals_.contains(token))
    return refuse_resume(link, resume->index, websocket::CloseCode::kRemoved, now);
  MemberState* member = find_by_token(*room, token, link.standby_->client);
  if (member != nullptr && resume->attempt <= member->hold->attempt) {
    return close(link, websocket::CloseCode::kNormal, Drop::kStaleResume, now);
  }

  if (member != nullptr && resume->keep_membership && crypto::equal(member->hold->ticket.token, token) &&
      member->hold->retransmit.handle_ack(resume->received, now)) {
    if (const auto refusal = admission_ != nullptr ? admission_->admit(*member, link) : std::nullopt)
      return close(link, *refusal, std::nullopt, now);
    attach(*member, link, now);
    ++resume_count_;
    member->hold->attempt = resume->attempt;
    member->hold->retransmit.rewind(now);
    send_control(link, websocket::Opcode::kBinary, member->hold->retransmit.make_ack(now).view());
    set_away(*member, false, now);
    // Charge for the retransmission.
    surcharge_ += member->hold->retransmit.bytes();
    charge_address(*link.account_, member->hold->retransmit.bytes(), now);
    return;
  }

  // The membership cannot continue. End it, and grant a new one (a rejoin) if the client accepts that.
  if (member != nullptr) evict(*member, websocket::CloseCode::kNormal, std::nullopt, now);
  if (!resume->rejoin) return refuse_resume(link, resume->index, websocket::CloseCode::kNone, now);
  if (MemberState* rejoined = add_member(link, *room, request, resume->index, now)) {
    rejoined->paid_until = paid_until;
    rejoined->hold->dials = dials;
    rejoined->hold->previous_token = token;
    rejoined->hold->attempt = resume->attempt;
  }
}

void Relay::refuse_resume(RelayConnection& link, Index index, websocket::CloseCode reason, Time now) {
  send_control(link, websocket::Opcode::kBinary,
               encode_dismissal(index, static_cast<uint16_t>(reason)).view());
  close(link, reason == websocket::CloseCode::kNone ? websocket::CloseCode::kNormal : reason, std::nullopt,
        now);
}

void Relay::attach(MemberState& member, RelayConnection& link, Time now) {
  if (RelayConnection* previous = std::exchange(member.connection, &link)) {
    previous->member_ = nullptr;
    set_memberless(*previous, RelayConnection::State::kDead, now);
    mark_ready(*previous);
  }
  end_standby(link);
  memberless_.remove(link);
  member.account = link.account_;
  link.member_ = &member;
  link.state_ = RelayConnection::State::kOpen;
  link.since_ = now;
}

void Relay::end_standby(RelayConnection& link) {
  const auto standby = std::move(link.standby_);
  if (!standby) return;
  std::erase(standby->room->standby_links, &link);
  erase_if_empty(*standby->room);
}

// An away member gets no messages or ACKs. So its client times out even if only its sending direction failed.
void Relay::set_away(MemberState& member, bool away, Time now) {
  if (std::exchange(member.info.away, away) == away) return;
  member.hold->away_since = now;
  if (!away) mark_ready(*member.connection);
  observe(member, away ? Change::What::kAway : Change::What::kBack);
  const std::array message = {static_cast<uint8_t>(away ? Type::kAway : Type::kBack), member.info.index};
  for (const auto& other : member.room->members) {
    if (other.get() != &member && other->info.extended) announce(*other, member, message, now);
  }
}

void Relay::handle_ack(MemberState& member, uint32_t count, Time now) {
  if (!member.hold->retransmit.handle_ack(count, now)) return drops_.add(Drop::kUnknownMessage);
  if (member.queue && !member.queue->empty())
    mark_ready(*member.connection);  // the ACK may allow more bulk messages
}

}  // namespace relan::room
