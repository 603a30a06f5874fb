#include "core/migration/peer_table.h"

#include "core/room/payloads.h"

namespace relan::migration {
namespace {

bool is_on_lan(const PeerTable::Peer& peer) { return peer.shown.member.tag == room::payload::kLan; }

}  // namespace

void PeerTable::enter(Transport& transport, const transport::RoomEntered& entered, Time now) {
  if (current_ != nullptr && entered.index != index_) {
    clear();
    push_event(transport::RoomExited{true});
  }
  const bool is_move = std::exchange(current_, &transport) != nullptr;
  index_ = entered.index;
  joins_ = 0;
  ignores_joins_ = false;
  for (auto& [index, peer] : peers_) {
    peer.arriving.reset();
    peer.owed_greeting.reset();
    peer.expires = std::min(peer.expires, now + kFollowTimeout);
  }
  transport::RoomEntered shown{.index = index_, .extended = true};
  for (const transport::Peer& peer : entered.peers) {
    if (is_move) {
      handle_joined(peer.member, /*was_here=*/true, now);
    } else {
      shown.peers.push_back(add(peer.member, joins_++).shown);
    }
  }
  seniority_ = joins_++;
  if (!is_move) push_event(std::move(shown));
}

void PeerTable::clear() {
  current_ = nullptr;
  peers_.clear();
  roster_ = {};
}

PeerTable::Peer& PeerTable::add(room::Member member, size_t seniority) {
  roster_.add(member);
  Peer peer{.shown = {++last_id_, member},
            .transport = current_,
            .channel = ReliableChannel(member.index),
            .own_nonce = owner_.random() | 1,
            .seniority = seniority};
  if (is_on_lan(peer)) peer.owed_greeting = 0;
  return peers_.emplace(member.index, std::move(peer)).first->second;
}

void PeerTable::drop(room::Index index) {
  push_event(transport::PeerLeft{peers_.at(index).shown});
  roster_.remove(index);
  peers_.erase(index);
}

// Replaces `peer` with the member that has its index on the current relay, who has none of our shared state.
PeerTable::Peer& PeerTable::restart(Peer& peer) {
  const room::Member member = peer.arriving.value_or(peer.shown.member);
  const size_t seniority = peer.seniority;
  drop(member.index);
  Peer& added = add(member, seniority);
  push_event(
      transport::PeerJoined{.peer = added.shown, .is_merged = true, .was_here = seniority < seniority_});
  return added;
}

std::optional<PeerTable::Received> PeerTable::handle_event(Transport& transport,
                                                           const transport::Event& event, Time now) {
  if (current_ == nullptr) return std::nullopt;
  const auto known = [this](const transport::Peer& peer) {
    const auto found = peers_.find(peer.member.index);
    return found == peers_.end() ? nullptr : &found->second;
  };
  if (const auto* message = std::get_if<transport::Message>(&event)) {
    if (Peer* peer = known(message->from)) return handle_message(*peer, transport, *message);
    current_->connection().client().drops().add(room::Drop::kUnknownSender);
  } else if (const auto* joined = std::get_if<transport::PeerJoined>(&event)) {
    if (&transport == current_ && !ignores_joins_)
      handle_joined(joined->peer.member, /*was_here=*/false, now);
  } else if (const auto* left = std::get_if<transport::PeerLeft>(&event)) {
    if (Peer* peer = known(left->peer)) handle_left(*peer, transport, now);
  } else if (const auto* presence = std::get_if<transport::PeerPresence>(&event)) {
    Peer* peer = known(presence->peer);
    if (peer == nullptr) return std::nullopt;
    if (peer->transport == &transport) set_away(*peer, presence->peer.member.away);
    if (peer->arriving && &transport == current_) peer->arriving = presence->peer.member;
  }
  return std::nullopt;
}

// `was_here` means a member of a relay to which we have just moved.
void PeerTable::handle_joined(room::Member member, bool was_here, Time now) {
  if (const auto found = peers_.find(member.index); found != peers_.end()) {
    Peer& peer = found->second;
    if (peer.greeting && member.tag == peer.shown.member.tag) {
      peer.arriving = member;
      peer.owed_greeting = peer.greeting->nonce;
      peer.seniority = joins_++;
      peer.expires = now + kFollowTimeout;
      return;
    }
    drop(member.index);
  }
  push_event(transport::PeerJoined{
      .peer = add(member, joins_++).shown, .is_merged = was_here, .was_here = was_here});
}

void PeerTable::handle_left(Peer& peer, const Transport& transport, Time now) {
  if (peer.previous == &transport) peer.previous = nullptr;
  if (&transport == current_ && peer.arriving) {
    peer.arriving.reset();
    peer.owed_greeting.reset();
  } else if (peer.transport == &transport) {
    peer.transport = nullptr;
    if (peer.arriving) return;
    if (!peer.greeting || !peer.shown.member.away) return drop(peer.shown.member.index);
    peer.expires = now + kReplaceTimeout;
  }
}

std::optional<PeerTable::Received> PeerTable::handle_message(Peer& peer, Transport& transport,
                                                             const transport::Message& message) {
  const room::Index index = peer.shown.member.index;
  const room::Class message_class = message.message_class;
  const bool is_datagram = message_class == room::Class::kDatagram;
  const bool is_from_arriving = &transport == current_ && peer.arriving;
  // On an earlier relay, a removed member may have taken the peer's index.
  if (&transport != current_ && &transport != peer.transport && &transport != peer.previous) {
    current_->connection().client().drops().add(room::Drop::kUnknownSender);
    return std::nullopt;
  }
  if (!is_on_lan(peer) || !is_message(message.payload)) {
    // A member without this protocol does not greet us. Datagrams can overtake a greeting or a move.
    Peer& sender = is_from_arriving && !is_datagram ? restart(peer) : peer;
    if (is_datagram ||
        (sender.transport == &transport && sender.channel.accept(message_class, message.payload.size())))
      push_event(transport::Message{sender.shown, message_class, message.payload});
    return std::nullopt;
  }
  auto parsed = parse(message.payload);
  if (!parsed) current_->connection().client().drops().add(room::Drop::kUnknownMessage);
  if (!parsed) return std::nullopt;
  if (const auto* greeting = std::get_if<Greeting>(&*parsed)) {
    if (&transport != current_ || is_datagram || !handle_greeting(peer, *greeting)) return std::nullopt;
  } else if (peer.transport != &transport || is_from_arriving) {
    return std::nullopt;
  } else if (const auto* receipt = std::get_if<Receipt>(&*parsed)) {
    peer.channel.handle(*receipt);
    return std::nullopt;
  } else if (const auto* rewind = std::get_if<Rewind>(&*parsed)) {
    if (is_settled(peer) && !is_datagram && !peer.channel.handle(message_class, *rewind)) restart(peer);
    return std::nullopt;
  }
  return Received{index, std::move(*parsed)};
}

// Returns false if the greeting is for state that we do not have. The peer then gets a greeting with a new
// nonce, starts afresh, and greets us again.
bool PeerTable::handle_greeting(Peer& peer, const Greeting& greeting) {
  if (peer.arriving && peer.greeting.value().nonce == greeting.nonce &&
      greeting.peer_nonce == peer.own_nonce) {
    set_away(peer, false);
    peer.arriving.reset();
    peer.previous = std::exchange(peer.transport, current_);
    peer.expires = kNever;
    peer.greeting = greeting;
    peer.channel.rewind();
    return true;
  }
  if (!peer.arriving && peer.transport != current_) return false;
  Peer& fresh = peer.greeting ? restart(peer) : peer;
  if (greeting.peer_nonce != 0) return false;
  fresh.greeting = greeting;
  fresh.channel.start();
  return true;
}

void PeerTable::set_away(Peer& peer, bool away) {
  if (std::exchange(peer.shown.member.away, away) == away) return;
  roster_.set_away(peer.shown.member.index, away);
  push_event(transport::PeerPresence{peer.shown});
}

void PeerTable::handle_timeout(Time now) {
  for (auto next = peers_.begin(); next != peers_.end();) {
    auto& [index, peer] = *next++;
    if (is_settled(peer)) continue;
    const bool is_direct = peer.transport != nullptr &&
                           peer.transport->path_to(index, now).route.kind == paths::PathKind::kDirect;
    if (peer.transport != nullptr && peer.transport->failure() && !is_direct) set_away(peer, true);
    if (peer.channel.unsent_bytes() > kMaxUnsent)
      current_->connection().client().drops().add(room::Drop::kQueueOverflow);
    if (peer.channel.unsent_bytes() <= kMaxUnsent && (now < peer.expires || (is_direct && !peer.arriving)))
      continue;
    peer.arriving ? static_cast<void>(restart(peer)) : drop(index);
  }
}

void PeerTable::keep_only(const std::vector<room::Index>& members) {
  ignores_joins_ = true;
  for (auto next = peers_.begin(); next != peers_.end();) {
    const room::Index index = (next++)->first;
    if (std::ranges::count(members, index) == 0) drop(index);
  }
}

void PeerTable::forget(const Transport& transport) {
  for (auto next = peers_.begin(); next != peers_.end();) {
    auto& [index, peer] = *next++;
    if (peer.previous == &transport) peer.previous = nullptr;
    if (peer.transport != &transport) continue;
    peer.transport = nullptr;
    if (!peer.arriving) drop(index);
  }
}

std::optional<transport::Event> PeerTable::poll_event() {
  if (events_.empty()) return std::nullopt;
  transport::Event event = std::move(events_.front());
  events_.pop_front();
  return event;
}

bool PeerTable::send(room::Class message_class, room::Index to, ByteView head, ByteView body, Time now) {
  if (current_ == nullptr) return false;
  const bool is_reliable = message_class != room::Class::kDatagram;
  if (is_reliable && current_->backlog() >= room::RoomClient::kMaxBacklog) return false;
  if (to != room::kEveryone) {
    const auto found = peers_.find(to);
    if (found != peers_.end()) return send_to(found->second, message_class, head, body, now);
    current_->connection().client().drops().add(room::Drop::kNoSuchMember);
    return true;
  }
  if (is_reliable) flush(now);
  if (!may_broadcast(message_class)) {
    for (auto& entry : peers_) send_to(entry.second, message_class, head, body, now);
    return true;
  }
  if (!current_->send(message_class, to, head, body, now)) return false;
  for (auto& [index, peer] : peers_) {
    if (is_reliable && is_on_lan(peer)) peer.channel.note_sent(message_class, {head, body});
  }
  return true;
}

// A newcomer numbers our messages from our greeting on, which an earlier bulk broadcast could follow.
bool PeerTable::may_broadcast(room::Class message_class) const {
  if (ignores_joins_ || message_class == room::Class::kBulk) return false;
  return std::ranges::all_of(peers_, [&](const auto& entry) {
    const Peer& peer = entry.second;
    return is_settled(peer) &&
           (message_class == room::Class::kDatagram || (!peer.owed_greeting && peer.channel.is_idle()));
  });
}

bool PeerTable::send_to(Peer& peer, room::Class message_class, ByteView head, ByteView body, Time now) {
  if (message_class != room::Class::kDatagram && is_on_lan(peer)) {
    peer.channel.push(message_class, {head, body});
    flush(peer, now);
    return true;
  }
  const room::Index index = peer.shown.member.index;
  if (peer.transport != nullptr) return peer.transport->send(message_class, index, head, body, now);
  current_->connection().client().drops().add(room::Drop::kNoSuchMember);
  return true;
}

void PeerTable::flush(Time now) {
  for (auto& entry : peers_) flush(entry.second, now);
}

void PeerTable::flush(Peer& peer, Time now) {
  if (peer.owed_greeting) {
    const Greeting greeting{peer.own_nonce, *peer.owed_greeting, owner_.profile()};
    if (!current_->send(room::Class::kOrdered, peer.shown.member.index, encode(greeting), {}, now)) return;
    peer.owed_greeting.reset();
  }
  if (peer.transport != nullptr && is_on_lan(peer)) peer.channel.flush(*peer.transport, now);
}

const PeerTable::Peer* PeerTable::find(room::Index index) const {
  const auto found = peers_.find(index);
  return found == peers_.end() ? nullptr : &found->second;
}

bool PeerTable::has_stragglers() const {
  return !std::ranges::all_of(peers_, [this](const auto& entry) { return is_settled(entry.second); });
}

bool PeerTable::uses(const Transport& transport) const {
  return std::ranges::any_of(peers_, [&](const auto& entry) { return entry.second.transport == &transport; });
}

size_t PeerTable::backlog() const {
  size_t bytes = 0;
  for (const auto& [index, peer] : peers_) bytes += is_settled(peer) ? peer.channel.unsent_bytes() : 0;
  return bytes;
}

std::vector<const PeerTable::Peer*> PeerTable::seniors() const {
  std::vector<const Peer*> seniors;
  for (const auto& [index, peer] : peers_) {
    if (is_settled(peer) && peer.greeting && peer.seniority < seniority_) seniors.push_back(&peer);
  }
  std::ranges::sort(seniors, {}, &Peer::seniority);
  return seniors;
}

}  // namespace relan::migration
