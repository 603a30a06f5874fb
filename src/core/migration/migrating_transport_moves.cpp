// The parts of MigratingTransport that decide when to open a relay, when to search for one, and when to move.
#include "core/migration/migrating_transport.h"

namespace relan::migration {
namespace {

using Detached = transport::RoomConnection::Detached;

// Paths and rivals change without an event, so they are checked at one of these intervals.
constexpr Duration kMovingInterval = std::chrono::milliseconds(100);
constexpr Duration kHostingInterval = std::chrono::milliseconds(500);
// A former membership outlasts its last peer by this time, for the datagrams that are on their way.
constexpr Duration kFormerLinger = std::chrono::seconds(2);

}  // namespace

void MigratingTransport::review(Time now) {
  next_review_ = kNever;
  if (is_leaving_) return;
  peers_.handle_timeout(now);
  review_formers(now);
  if (now >= open_at_) open_saved_room(now);
  review_takeover(now);
  review_search(now);
  send_redirects(now);
  next_review_ = kNever;
  if (current_->is_own) next_review_ = now + kHostingInterval;
  if (is_lost() || redirect_ || !formers_.empty() || peers_.has_stragglers() || open_at_ != kNever)
    next_review_ = now + kMovingInterval;
}

// Whether we need another relay, or another room on the same one.
bool MigratingTransport::is_lost() const {
  if (!current_->has_secret(secret())) return true;
  return current_->relay && !current_->is_own && network_.direct && in_room() && failure();
}

void MigratingTransport::review_takeover(Time now) {
  if (!is_lost()) {
    takeover_at_ = kNever;
    was_refused_ = false;
    return discard(standby_);
  }
  const bool has_new_invite = !current_->has_secret(secret());
  if (takeover_at_ == kNever) {
    // A member at whose relay we still have a place would not give us that place again.
    for (const auto& former : formers_) retire(*former);
    const bool has_shut_down = current_->detached() == Detached::kRelayGone;
    takeover_at_ = now + takeover_delay() + (has_shut_down ? Duration() : kTakeoverDelay);
  }
  if (!has_new_invite && current_->detached() == Detached::kRefused && !std::exchange(was_refused_, true))
    takeover_at_ = std::max(takeover_at_, now + kFollowPatience + takeover_delay());
  if (now < takeover_at_ || !current_->relay || (!network_.direct && !is_inviter_)) return;

  const bool may_resume = !has_new_invite && current_->detached() == Detached::kNo;
  if (!standby_ && !(may_resume && reaches_relay_owner(now))) {
    standby_ = open_own(now);
    if (!standby_) takeover_at_ = now + kFollowPatience;
    for (Membership* other : {current_.get(), search_.get()}) {
      if (other != nullptr && other->has_secret(secret())) other->set_rank_limit(rank_limit());
    }
  }
  // While our old relay may come back, moving to a relay with nobody else on it has no use.
  if (standby_ && standby_->entered && !may_resume) promote(std::move(standby_), now);
}

// Those who joined first go first, and those whom the others could hardly reach go last.
Duration MigratingTransport::takeover_delay() const {
  auto turn = std::ranges::count_if(peers_.seniors(), [](const PeerTable::Peer* peer) {
    const Profile& profile = peer->greeting.value().profile;
    return profile.may_host && !profile.runs_relay && !peer->shown.member.away;
  });
  const auto is_rival = [](const auto& entry) {
    const auto& greeting = entry.second.greeting;
    return greeting && greeting->profile.may_host && !greeting->profile.runs_relay;
  };
  const paths::NatKind kind = nat().kind;
  if (kind == paths::NatKind::kSymmetric || kind == paths::NatKind::kNoUdp)
    turn += 2 * std::ranges::count_if(peers_.peers(), is_rival);
  return turn * kSuccessorInterval;
}

bool MigratingTransport::reaches_relay_owner(Time now) const {
  const auto seniors = peers_.seniors();
  return !seniors.empty() && seniors.front()->greeting.value().profile.runs_relay &&
         path_to(seniors.front()->shown.member.index, now).route.kind == paths::PathKind::kDirect;
}

void MigratingTransport::review_search(Time now) {
  const bool has_new_invite = !current_->has_secret(secret());
  if (has_new_invite && is_inviter_ && current_->relay) return;
  const bool is_hosting = current_->is_own && !has_new_invite;
  const bool is_needed = has_new_invite || redirect_ || current_->detached() != Detached::kNo ||
                         (is_hosting && system_->has_rival(secret()));
  if (is_needed && search_ && !search_->is_thorough) discard(search_);
  if (is_needed && is_hosting && !search_) next_search_ = std::min(next_search_, now + kSearchPause);
  if (!search_ && now >= next_search_ && (is_needed || (is_hosting && searches_lan_for_rival())))
    start_search(is_needed, now);
}

void MigratingTransport::start_search(bool is_thorough, Time now) {
  std::vector<IpEndpoint> addresses = redirect_ ? redirect_->addresses : std::vector<IpEndpoint>();
  std::ranges::copy(addresses_, std::back_inserter(addresses));
  link::Invite invite = room_.invite;
  std::shared_ptr<link::Tunnel> tunnel;
  if (!addresses.empty()) {
    invite = link::Invite::hosted(secret(), {addresses.front()});
    invite.addresses = std::move(addresses);
    tunnel = system_->make_tunnel(secret(), is_thorough);
  }
  const bool leaves_working_relay = current_ && current_->relay && !is_lost();
  search_ = join(std::move(invite), std::move(tunnel),
                 std::min(rank_limit(), leaves_working_relay ? current_->relay->rank : room::kAnyRank), now);
  search_->is_thorough = is_thorough;
}

// The rank of our own relay, if that relay has the room.
uint64_t MigratingTransport::rank_limit() const {
  for (const Membership* membership : memberships()) {
    if (membership->is_own && membership->has_secret(secret())) return membership->relay.value().rank;
  }
  return room::kAnyRank;
}

std::unique_ptr<Membership> MigratingTransport::join(link::Invite invite,
                                                     std::shared_ptr<link::Tunnel> tunnel,
                                                     uint64_t older_than, Time now) {
  room::SeatRequest seats{has_entered_ && in_room() ? index() : room_.seat, room_.reserved,
                          room_.label.has_value()};
  for (const auto& entry : peers_.peers()) seats.reserved |= room::seat_bit(entry.first);
  link::Network network = network_;
  network.tunnel = std::move(tunnel);
  return std::make_unique<Membership>(
      Membership::Options{std::move(network), std::move(invite), options_, seats, room_.key, older_than},
      now);
}

std::unique_ptr<Membership> MigratingTransport::open_own(Time now) {
  const auto address = system_->open_room(secret(), current_ && current_->relay ? current_->relay->rank : 0);
  if (!address) return nullptr;
  link::Invite invite = link::Invite::hosted(secret(), {*address});
  invite.addresses.clear();  // the room does not exist yet, and needs no search
  auto own = join(std::move(invite), nullptr, room::kAnyRank, now);
  own->is_own = true;
  own->relay = system_->own_relay();
  if (addresses_.empty()) addresses_ = own->relay->addresses;
  return own;
}

// The search goes on, in case the host is only slow to find.
bool MigratingTransport::open_saved_room(Time now) {
  if (std::exchange(open_at_, kNever) == kNever || is_leaving_) return false;
  auto own = open_own(now);
  if (!own) return false;
  current_->set_rank_limit(own->relay.value().rank);
  if (state() != State::kEnded) search_ = std::move(current_);
  set_current(std::move(own));
  system_->handle_event(HostSystem::Event::kOpened);
  return true;
}

// Without `next`, the current membership has entered the room.
void MigratingTransport::promote(std::unique_ptr<Membership> next, Time now) {
  if (next) {
    const bool is_same_room = current_->has_secret(next->secret);
    next->transport().connection().client().drops() += drops();
    current_->replaced_at = now;
    if (failure() || !in_room()) retire(*current_);
    formers_.push_back(std::move(current_));
    set_current(std::move(next));
    if (is_same_room)
      system_->handle_event(current_->is_own ? HostSystem::Event::kTookOver : HostSystem::Event::kFollowed);
  }
  if (!current_->is_own) {
    discard(search_);
    discard(standby_);
    redirect_.reset();
    current_->set_rank_limit(room::kAnyRank);
  }
  // The host may end before its greeting has reached us.
  if (!current_->relay && network_.direct && (room_.invite.is_hosted() || room_.is_built_in)) {
    current_->relay.emplace();
    connection().detach_when_lost();
  }
  has_entered_ = true;
  open_at_ = takeover_at_ = kNever;
  was_refused_ = false;
  next_redirect_ = next_review_ = now;
  if (std::exchange(is_link_down_, false)) peers_.push_event(transport::LinkChanged{false});
  peers_.enter(current_->transport(), std::exchange(current_->entered, std::nullopt).value(), now);
  update_state([&] {
    if (!room_.seat || !room_.label) room_.seat = index();
    if (room_.label) room_.reserved |= room::seat_bit(index());
  });
}

void MigratingTransport::set_current(std::unique_ptr<Membership> next) {
  require(next != nullptr);
  current_ = std::move(next);
  set_connection(current_->transport().connection());
}

// Leaves the membership with only its direct paths.
void MigratingTransport::retire(Membership& former) {
  former.transport().connection().detach(Detached::kRelayGone);
  if (std::exchange(former.is_own, false)) system_->close_room(former.secret);
}

void MigratingTransport::discard(std::unique_ptr<Membership>& candidate) {
  const auto discarded = std::move(candidate);
  if (!discarded) return;
  discarded->transport().abandon();
  if (!discarded->is_own) return;
  system_->close_room(discarded->secret);
  if (current_) current_->set_rank_limit(room::kAnyRank);
}

void MigratingTransport::review_formers(Time now) {
  for (const auto& former : formers_) {
    if (!peers_.uses(former->transport())) former->unused_since = std::min(former->unused_since, now);
    if (now >= former->replaced_at + PeerTable::kFollowTimeout) retire(*former);
  }
  const auto is_over = [&](const auto& former) { return now - kFormerLinger >= former->unused_since; };
  while (!formers_.empty()) {
    const auto over =
        formers_.size() > kMaxFormer ? formers_.begin() : std::ranges::find_if(formers_, is_over);
    if (over == formers_.end()) break;
    peers_.forget((*over)->transport());
    (*over)->transport().abandon();
    retire(**over);
    formers_.erase(over);
  }
}

// A datagram takes a direct path while the link is down.
void MigratingTransport::send_redirects(Time now) {
  if (now < next_redirect_) return;
  const Membership& target = standby_ && standby_->entered ? *standby_ : *current_;
  if (!target.has_secret(secret()) || (&target == current_.get() && failure())) return;
  const Redirect to_relay{.relay = target.is_own ? system_->own_relay() : target.relay};
  Redirect to_room{to_relay.relay, room_.invite.to_string(), {index()}};
  for (const auto& entry : peers_.peers()) to_room.members.push_back(entry.first);
  for (Membership* membership : memberships()) {
    const bool is_same_room = membership->has_secret(secret());
    if (membership == &target || (is_same_room ? !to_relay.relay : !is_inviter_)) continue;
    for (const auto& [index, peer] : peers_.peers()) {
      if (peer.transport != &membership->transport() || !peer.greeting || peer.arriving) continue;
      peer.transport->send(room::Class::kDatagram, index, encode(is_same_room ? to_relay : to_room), {}, now);
      next_redirect_ = now + kRedirectInterval;
    }
  }
}

}  // namespace relan::migration
