// The parts of MigratingTransport that handle the events of its memberships, and the peers' messages.
#include "core/migration/migrating_transport.h"

namespace relan::migration {
namespace {

uint64_t player_of(const crypto::Key& key) { return Reader(crypto::derive(key, "relan player")).u64(); }

uint64_t random_number(const link::Network& network) {
  std::array<uint8_t, 8> bytes{};
  network.random(bytes);
  return Reader(bytes).u64();
}

// A built-in relay has neither TLS nor a domain name.
bool may_be_built_in(const link::Url& url) {
  return !url.secure && (parse_ipv4(url.host) || url.host.find(':') != std::string::npos);
}

}  // namespace

MigratingTransport::MigratingTransport(std::shared_ptr<HostSystem> system, Options options, Time now)
    : system_(std::move(system)),
      network_(std::move(options.network)),
      options_(options.connection),
      room_(std::move(options.room)),
      addresses_(std::move(options.addresses)),
      peers_({[this] { return profile(); }, [this] { return random_number(network_); }}),
      is_founder_(options.start == Start::kOpen) {
  auto tunnel = std::exchange(network_.tunnel, nullptr);
  if (options.start == Start::kJoinOrOpen) open_at_ = now + kOpenDelay;
  if (options.start == Start::kJoinOrOpen || options.start == Start::kSearch) {
    start_search(/*is_thorough=*/true, now);
    set_current(std::move(search_));
  } else {
    set_current(is_founder_ ? open_own(now) : join(room_.invite, std::move(tunnel), room::kAnyRank, now));
  }
}

std::optional<transport::Event> MigratingTransport::poll_event(Time now) {
  while (!peers_.has_events()) {
    if (poll_memberships(now)) continue;
    if (now < next_review_) break;
    review(now);
  }
  return peers_.poll_event();
}

// Handles one event, and returns false if there was none.
bool MigratingTransport::poll_memberships(Time now) {
  if (const auto event = current_->transport().poll_event(now)) {
    handle_current(*event, now);
    return true;
  }
  for (const auto& former : formers_) {
    const auto event = former->transport().poll_event(now);
    if (!event) continue;
    if (std::holds_alternative<transport::RoomExited>(*event)) {
      peers_.forget(former->transport());
      former->transport().abandon();
    }
    handle_peer_event(*former, *event, now);
    return true;
  }
  for (std::unique_ptr<Membership>* candidate : {&search_, &standby_}) {
    const auto event = *candidate ? (*candidate)->transport().poll_event(now) : std::nullopt;
    if (!event) continue;
    handle_candidate(*candidate, *event, now);
    return true;
  }
  return false;
}

void MigratingTransport::handle_current(const transport::Event& event, Time now) {
  if (!std::holds_alternative<transport::Message>(event)) next_review_ = now;
  // The old room may close before we have reached the room of a new invite.
  const bool has_next_room = !current_->has_secret(secret()) && !is_leaving_;
  if (const auto* entered = std::get_if<transport::RoomEntered>(&event)) {
    current_->entered = *entered;
    promote(nullptr, now);
  } else if (const auto* exited = std::get_if<transport::RoomExited>(&event)) {
    peers_.clear();
    is_link_down_ = false;
    peers_.push_event(transport::RoomExited{exited->rejoining || has_next_room});
  } else if (const auto* link = std::get_if<transport::LinkChanged>(&event)) {
    is_link_down_ = link->down;
    peers_.push_event(event);
  } else if (std::holds_alternative<transport::Ended>(event)) {
    const bool is_absent = failure() && failure()->kind == link::Failure::Kind::kUnreachable;
    if (has_next_room || (is_absent && open_saved_room(now))) return;
    abandon();
    peers_.push_event(event);
  } else {
    handle_peer_event(*current_, event, now);
  }
}

// A search has succeeded once it has entered the room. Our own relay is needed once a peer is there.
void MigratingTransport::handle_candidate(std::unique_ptr<Membership>& candidate,
                                          const transport::Event& event, Time now) {
  next_review_ = now;
  if (const auto* entered = std::get_if<transport::RoomEntered>(&event)) {
    candidate->entered = *entered;
    if (!candidate->is_own || !entered->peers.empty()) promote(std::move(candidate), now);
  } else if (std::holds_alternative<transport::PeerJoined>(event)) {
    promote(std::move(candidate), now);
    handle_peer_event(*current_, event, now);
  } else if (!candidate->transport().in_room()) {
    if (!candidate->is_own) {
      redirect_.reset();
      next_search_ = now + (is_lost() ? kSearchPause : kProbePause);
    } else {
      takeover_at_ = now + kFollowPatience;
    }
    discard(candidate);
  }
}

void MigratingTransport::handle_peer_event(Membership& membership, const transport::Event& event, Time now) {
  const auto received = peers_.handle_event(membership.transport(), event, now);
  if (!std::holds_alternative<transport::Message>(event)) next_review_ = now;
  if (!received || is_leaving_) return;
  if (const auto* greeting = std::get_if<Greeting>(&received->message)) {
    handle_greeting(received->from, greeting->profile);
  } else if (const auto* redirect = std::get_if<Redirect>(&received->message)) {
    if (&membership == current_.get()) handle_redirect(received->from, *redirect, now);
  } else if (is_host(received->from)) {
    connection().fail({.kind = link::Failure::Kind::kRemoved});
    abandon();
  }
}

void MigratingTransport::handle_greeting(room::Index from, const Profile& profile) {
  if (profile.relay && may_be_built_in(room_.invite.url) && is_host(from) && !current_->is_own &&
      (profile.runs_relay || current_->relay.value_or(RelayInfo()).rank == 0)) {
    current_->relay = profile.relay;
    if (network_.direct && addresses_.empty()) addresses_ = profile.relay->addresses;
    if (network_.direct) connection().detach_when_lost();
  }
  update_state([&] {
    if (!room_.label) room_.label = profile.label;
    if (!room_.label) return;
    room_.reserved |= profile.reserved | room::seat_bit(from) | room::seat_bit(index());
    // If another player has our seat, we take the one that we got instead. Our own other process is no
    // reason.
    if (room_.seat == from && profile.player != player_of(room_.key)) room_.seat = index();
  });
}

// While the link is up, only the host can send us elsewhere.
void MigratingTransport::handle_redirect(room::Index from, const Redirect& redirect, Time now) {
  if (!redirect.invite.empty()) return handle_new_invite(from, redirect, now);
  if (!redirect.relay || !current_->relay || !network_.direct || redirect.relay->rank >= rank_limit()) return;
  if (!is_lost() && (!is_host(from) || redirect.relay->rank >= current_->relay->rank)) return;
  if (redirect_ && redirect_->rank <= redirect.relay->rank) return;
  redirect_ = redirect.relay;
  if (is_lost() && current_->has_secret(secret()))
    connection().detach(transport::RoomConnection::Detached::kRefused);
  if (redirect_->rank != std::exchange(last_redirect_, redirect_->rank)) {
    was_refused_ = false;
    next_search_ = now;
  }
  discard(search_);
  next_review_ = now;
}

void MigratingTransport::handle_new_invite(room::Index from, const Redirect& redirect, Time now) {
  auto parsed = link::parse_invite(redirect.invite);
  auto* invite = std::get_if<link::Invite>(&parsed);
  if (!is_host(from) || invite == nullptr || !invite->secret || current_->has_secret(*invite->secret) ||
      crypto::equal(invite->secret->bytes(), secret().bytes()))
    return;
  // By naming a server of its own, the host could learn an address that --no-direct hides.
  // A hosted invite would also take a room that began without the DHT into the DHT.
  if (network_.direct && current_->relay && redirect.relay && !redirect.relay->addresses.empty() &&
      (room_.invite.is_hosted() || !invite->is_hosted())) {
    addresses_ = redirect.relay->addresses;
  } else {
    invite->url = {room_.invite.url.secure, room_.invite.url.host, room_.invite.url.port, invite->url.target};
    invite->addresses = room_.invite.addresses;
  }
  discard(search_);
  discard(standby_);
  peers_.keep_only(redirect.members);
  update_state([&] { room_.invite = *invite; });
  is_founder_ = is_inviter_ = false;
  redirect_.reset();
  takeover_at_ = now + kFollowPatience + takeover_delay();
  next_search_ = next_review_ = now;
  system_->handle_event(HostSystem::Event::kInviteChanged);
}

void MigratingTransport::change_invite(link::Invite invite, const std::vector<room::Index>& removed,
                                       Time now) {
  std::vector<room::Index> staying;
  for (const auto& [index, peer] : peers_.peers()) {
    if (std::ranges::count(removed, index) == 0) {
      staying.push_back(index);
    } else if (peer.transport != nullptr) {
      peer.transport->send(room::Class::kOrdered, index, encode(Removal{}), {}, now);
    }
  }
  peers_.keep_only(staying);
  discard(search_);
  update_state([&] { room_.invite = std::move(invite); });
  addresses_.clear();
  is_founder_ = is_inviter_ = true;
  redirect_.reset();
  takeover_at_ = next_search_ = next_review_ = now;
}

void MigratingTransport::update_state(const std::function<void()>& change) {
  const auto summary = [this] {
    return std::tuple(room_.invite.to_string(), room_.seat, room_.reserved, room_.label, room_.is_built_in);
  };
  const auto before = summary();
  change();
  room_.is_built_in = room_.is_built_in || current_->relay;
  if (summary() != before) system_->handle_state(room_);
}

std::optional<room::Index> MigratingTransport::host() const {
  const auto seniors = peers_.seniors();
  return seniors.empty() ? std::nullopt : std::optional(seniors.front()->shown.member.index);
}

bool MigratingTransport::is_moving(Time now) const {
  if (!current_->has_secret(secret()) || failure()) return true;
  const auto is_following = [this](const auto& entry) {
    return entry.second.greeting && !peers_.is_settled(entry.second);
  };
  return !formers_.empty() && now < formers_.back()->replaced_at + PeerTable::kFollowTimeout &&
         std::ranges::any_of(peers_.peers(), is_following);
}

// A peer with --no-direct stays at the address that it knows, which may be another member's.
bool MigratingTransport::can_follow(room::Index peer) const {
  const PeerTable::Peer* found = peers_.find(peer);
  return found != nullptr && found->greeting &&
         (found->greeting->profile.may_host || !current_->relay || current_->is_own);
}

Profile MigratingTransport::profile() const {
  return {.player = player_of(room_.key),
          .may_host = network_.direct,
          .runs_relay = current_->is_own,
          .reserved = room_.reserved,
          .relay = current_->is_own ? system_->own_relay() : current_->relay,
          .label = room_.label};
}

std::vector<Membership*> MigratingTransport::memberships() const {
  std::vector<Membership*> all{current_.get(), search_.get(), standby_.get()};
  for (const auto& former : formers_) all.push_back(former.get());
  std::erase(all, nullptr);
  return all;
}

void MigratingTransport::flush(Time now) {
  peers_.flush(now);
  for (Membership* membership : memberships()) membership->transport().flush(now);
}

Time MigratingTransport::next_deadline() const {
  Time next = peers_.has_events() ? Time() : next_review_;
  for (const Membership* membership : memberships())
    next = std::min(next, membership->transport().next_deadline());
  return next;
}

// Our own relay stays open for the others.
void MigratingTransport::leave(Time now) {
  is_leaving_ = true;
  discard(search_);
  discard(standby_);
  peers_.flush(now);
  for (Membership* membership : memberships()) membership->transport().leave(now);
}

void MigratingTransport::abandon() {
  is_leaving_ = true;
  discard(search_);
  discard(standby_);
  peers_.clear();
  for (Membership* membership : memberships()) membership->transport().abandon();
}

paths::PathStatus MigratingTransport::path_to(room::Index peer, Time now) const {
  const PeerTable::Peer* found = peers_.find(peer);
  if (found == nullptr || found->transport == nullptr) return {};
  return found->transport->path_to(peer, now);
}

}  // namespace relan::migration
