#include "core/transport/keyed_membership.h"

namespace relan::transport {
namespace {

using paths::SealedType;

SealedType type_of(ByteView message) { return static_cast<SealedType>(Reader(message).u8()); }

bool is_broadcast(SealedType type) {
  return type == SealedType::kOrderedBroadcast || type == SealedType::kBulkBroadcast;
}

}  // namespace

KeyedMembership::KeyedMembership(RoomConnection& connection, link::UdpSocket* socket, bool direct, Time now)
    : connection_(connection),
      client_(connection.client()),
      prover_(connection.prover()),
      keys_(prover_.take_keys()),
      self_{client_.index(), keys_.prekey, prover_.secret().psk()},
      roster_(client_.roster()),
      prekeys_{keys_.prekey.public_key},
      broadcasts_{BroadcastSender(SealedType::kOrderedBroadcast, prover_.make_key()),
                  BroadcastSender(SealedType::kBulkBroadcast, prover_.make_key())},
      next_rotation_(now + kKeyPeriod),
      router_(router_options(socket, direct, keys_.udp_keys)) {
  const std::vector<room::Member>& members = client_.roster().members();
  const std::vector<room::Prekey>& prekeys = client_.keyed().value().prekeys;
  // A roster that omits a listed member, such as one listed twice, cannot be matched with the prekeys.
  for (size_t i = 0; i < members.size(); ++i) {
    const ByteView prekey = members.size() == prekeys.size() ? prekeys[i] : ByteView();
    if (!add_peer(members[i].index, prekey, /*was_here=*/true, now)) roster_.remove(members[i].index);
  }
  router_.handle_link(/*up=*/true, connection_.relay_addresses(), now);
}

paths::DatagramRouter::Options KeyedMembership::router_options(link::UdpSocket* socket, bool direct,
                                                               const room::UdpKeys& keys) {
  return {.index = client_.index(),
          .socket = socket,
          .direct = direct,
          .offer = client_.keyed().value().udp,
          .udp_keys = keys,
          .seed = prover_.make_key(),
          .drops = &client_.drops(),
          .send_datagram = [this](room::Index to, ByteView message,
                                  Time now) { client_.send(room::Class::kDatagram, to, message, {}, now); },
          .send_addresses =
              [this](room::Index to, ByteView addresses, Time now) {
                if (client_.backlog() >= room::RoomClient::kMaxBacklog) return false;
                return client_.send(room::Class::kOrdered, to,
                                    peers_[to]->seal(SealedType::kAddresses, {addresses}, sealed_), {}, now);
              }};
}

// Sends our handshake. Returns false if the prekey is not from a holder of the secret, or has been used
// before.
bool KeyedMembership::add_peer(room::Index index, ByteView prekey, bool was_here, Time now) {
  const auto key = prover_.secret().verify(prekey);
  const auto place = std::ranges::lower_bound(prekeys_, key.value_or(crypto::PublicKey()));
  if (key && (place == prekeys_.end() || *place != *key)) {
    prekeys_.insert(place, *key);
    auto peer = std::make_unique<PeerKeys>(index, *key, was_here);
    const PeerKeys::SharedKeys shared{broadcasts_[0].keys(), broadcasts_[1].keys()};
    if (const auto handshake = peer->write_handshake(self_, prover_.make_key(), shared)) {
      client_.send_first(index, *handshake, now);
      router_.add_peer(index, peer->send_key());
      peers_[index] = std::move(peer);
      return true;
    }
  }
  client_.drops().add(room::Drop::kPeerUntrusted);
  return false;
}

room::Event KeyedMembership::remove_peer(room::Index index) {
  peers_[index].reset();
  has_peer_left_ = true;
  roster_.remove(index);
  router_.remove_peer(index);
  return room::Left{index};
}

room::Event KeyedMembership::distrust(room::Index peer) {
  client_.drops().add(room::Drop::kPeerUntrusted);
  missed_.reset();
  wait_deadline_ = kNever;
  return remove_peer(peer);
}

std::optional<room::Event> KeyedMembership::handle_event(const room::Event& event, Time now) {
  const auto* presence = std::get_if<room::Presence>(&event);
  if (presence != nullptr && presence->index == self_.index) {
    router_.handle_link(!presence->away, connection_.relay_addresses(), now);
    return event;
  }
  if (waiting_.empty() && !needed_handshake(event)) return apply(event, now);
  push_waiting(event);
  return std::nullopt;
}

std::optional<room::Event> KeyedMembership::poll_event(Time now) {
  while (!missed_) {
    if (const auto received = router_.poll(now)) {
      last_datagram_ = now;
      return room::Data{room::Class::kDatagram, received->from, received->datagram};
    }
    if (waiting_.empty()) break;
    if (const auto peer = needed_handshake(waiting_.front().event)) look_ahead(*peer, now);
    if (needed_handshake(waiting_.front().event)) break;
    wait_deadline_ = kNever;
    const room::Event event = waiting_.front().event;
    last_waiting_ = std::move(waiting_.front().bytes);
    waiting_bytes_ -= sizeof(Waiting) + last_waiting_.size();
    waiting_.pop_front();
    if (auto applied = apply(event, now)) return applied;
  }
  return std::nullopt;
}

std::optional<room::Event> KeyedMembership::apply(const room::Event& event, Time now) {
  if (const auto* data = std::get_if<room::Data>(&event)) return handle_data(*data, now);
  if (const auto* joined = std::get_if<room::Joined>(&event)) {
    if (!add_peer(joined->member.index, joined->prekey, /*was_here=*/false, now)) return std::nullopt;
    roster_.add(joined->member);
    return event;
  }
  if (const auto* left = std::get_if<room::Left>(&event))
    return peers_[left->index] ? std::optional(remove_peer(left->index)) : std::nullopt;
  const auto& presence = *std::get_if<room::Presence>(&event);
  if (!roster_.set_away(presence.index, presence.away)) return std::nullopt;
  if (!presence.away) router_.handle_peer_back(presence.index, now);
  return event;
}

// The message's type, which is authenticated, gives the class. The class that the relay reports is ignored.
std::optional<room::Event> KeyedMembership::handle_data(const room::Data& data, Time now) {
  PeerKeys* peer = peers_[data.peer].get();
  const SealedType type = type_of(data.payload);
  room::Drops& drops = client_.drops();
  if (peer == nullptr) {
    drops.add(room::Drop::kUnknownSender);
  } else if (type == SealedType::kHandshake) {
    handle_handshake(data.peer, data.payload);
  } else if (!PeerKeys::is_unicast(type) && !is_broadcast(type)) {
    router_.handle_link_message(data.peer, data.payload, now);
  } else if (!peer->receive_key()) {
    drops.add(room::Drop::kBeforeKey);  // the message was for the previous member with our index
  } else {
    switch (peer->open(data.payload, opened_)) {
      case Opened::kForged: drops.add(room::Drop::kForged); break;
      case Opened::kUnreadable:
        drops.add(room::Drop::kForged);
        missed_ = data.peer;
        break;
      case Opened::kReplayed: drops.add(room::Drop::kReplayed); break;
      case Opened::kAfterGap: return distrust(data.peer);  // or a stream would silently lose bytes
      case Opened::kNewKey: break;
      case Opened::kAccepted:
        const bool is_bulk = type == SealedType::kBulk || type == SealedType::kBulkBroadcast;
        if (is_bulk) note_bulk(now);
        if (type != SealedType::kAddresses)
          return room::Data{is_bulk ? room::Class::kBulk : room::Class::kOrdered, data.peer, opened_.view()};
        router_.handle_addresses(data.peer, opened_.view(), now);
    }
  }
  return std::nullopt;
}

void KeyedMembership::handle_handshake(room::Index from, ByteView message) {
  PeerKeys& peer = *peers_[from];
  if (!PeerKeys::is_for(self_, message)) return client_.drops().add(room::Drop::kBeforeKey);
  if (peer.receive_key()) return client_.drops().add(room::Drop::kReplayed);
  if (!peer.read_handshake(self_, message)) return client_.drops().add(room::Drop::kForged);
  router_.set_receive_key(from, peer.receive_key().value());
}

// Returns the peer whose handshake must arrive before the event can be applied.
std::optional<room::Index> KeyedMembership::needed_handshake(const room::Event& event) const {
  const auto* data = std::get_if<room::Data>(&event);
  if (data == nullptr || !is_broadcast(type_of(data->payload))) return std::nullopt;
  return peers_[data->peer] && peers_[data->peer]->is_handshake_awaited() ? std::optional(data->peer)
                                                                          : std::nullopt;
}

void KeyedMembership::push_waiting(const room::Event& event) {
  Waiting& waiting = waiting_.emplace_back(Waiting{event});
  const auto own = [&](ByteView& view) {
    waiting.bytes.assign(view.begin(), view.end());
    view = waiting.bytes;
  };
  if (auto* data = std::get_if<room::Data>(&waiting.event)) own(data->payload);
  if (auto* joined = std::get_if<room::Joined>(&waiting.event)) own(joined->prekey);
  waiting_bytes_ += sizeof(Waiting) + waiting.bytes.size();
}

// Searches the waiting events for the peer's handshake, and applies that handshake out of turn.
void KeyedMembership::look_ahead(room::Index peer, Time now) {
  if (wait_deadline_ == kNever) {
    wait_deadline_ = now + kMaxWait;
    searched_ = 0;
  }
  if (!connection_.is_flowing()) wait_deadline_ = now + kMaxWait;
  for (; searched_ < waiting_.size(); ++searched_) {
    Waiting& waiting = waiting_[searched_];
    const auto* left = std::get_if<room::Left>(&waiting.event);
    if (left != nullptr && left->index == peer) {
      missed_ = peer;
      return;
    }
    const auto* data = std::get_if<room::Data>(&waiting.event);
    if (data == nullptr || data->peer != peer || type_of(data->payload) != SealedType::kHandshake) continue;
    handle_handshake(peer, data->payload);
    if (!peers_[peer]->receive_key()) continue;
    waiting.event = room::Presence{self_.index};  // which apply() ignores
    return;
  }
  if (now >= wait_deadline_ || waiting_bytes_ > kMaxWaitingBytes) missed_ = peer;
}

bool KeyedMembership::send(room::Class message_class, room::Index to, Parts payload, Time now) {
  if (message_class == room::Class::kDatagram) {
    last_datagram_ = now;
    router_.send(to, payload, now);
    return true;
  }
  // Check before sealing, because the peer would take a used counter for a lost message.
  if (client_.backlog() >= room::RoomClient::kMaxBacklog) return false;
  const bool is_bulk = message_class == room::Class::kBulk;
  if (to != room::kEveryone && !peers_[to]) {
    client_.drops().add(room::Drop::kNoSuchMember);
    return true;
  }
  if (to == room::kEveryone && has_peer_left_) replace_keys(now);
  const ByteView message =
      to == room::kEveryone
          ? broadcasts_[is_bulk ? 1 : 0].seal(payload, sealed_)
          : peers_[to]->seal(is_bulk ? SealedType::kBulk : SealedType::kOrdered, payload, sealed_);
  return client_.send_beyond_limit(message_class, to, message, {}, now);
}

// Both ends of a link limit bulk data while the link carries datagrams (room::BulkWindow). Datagrams on a UDP
// path share the same uplink, so an empty datagram to our own index stands in for them.
void KeyedMembership::note_bulk(Time now) {
  constexpr Duration kInterval = std::chrono::seconds(1);
  if (now > last_datagram_ + kInterval || now < next_pacing_request_) return;
  next_pacing_request_ = now + kInterval;
  if (!connection_.yield_to_datagrams()) client_.send(room::Class::kDatagram, self_.index, {}, {}, now);
}

void KeyedMembership::flush(Time now) {
  router_.flush(now);
  if (client_.backlog() > 0) note_bulk(now);
  rotate_keys(now);
}

// When the relay has answered the SYNC that follows a key's last broadcast, we have sent our handshake to
// every member that needs that key.
void KeyedMembership::rotate_keys(Time now) {
  const Duration elapsed = now - std::exchange(last_flush_, now);
  const bool was_flowing = std::exchange(was_flowing_, connection_.is_flowing());
  if (sync_wait_ && was_flowing && connection_.is_flowing()) *sync_wait_ += elapsed;
  if (sync_wait_ && ((!client_.awaits_sync() && waiting_.empty()) || *sync_wait_ >= kMaxSyncWait)) {
    sync_wait_.reset();
    for (BroadcastSender& sender : broadcasts_) sender.forget_previous();
  }
  if (now < next_rotation_) return;
  // A change that cannot be made now stays due. Otherwise a relay could prevent every change with brief
  // outages.
  if (!has_recent_broadcast()) {
    next_rotation_ = now + kKeyPeriod;
  } else if (connection_.is_flowing()) {
    replace_keys(now);
  }
}

// Each new key travels in the class of its broadcasts, so a peer gets the key just before the first of them.
void KeyedMembership::replace_keys(Time now) {
  next_rotation_ = sync_wait_ ? now : now + kKeyPeriod;
  if (sync_wait_) return;
  const auto replace = [&](BroadcastSender& sender, room::Class message_class, SealedType type) {
    if (!sender.is_used() && !has_peer_left_) return;
    sender.replace_key(prover_.make_key());
    for (size_t peer = 0; peer < peers_.size(); ++peer) {
      if (!peers_[peer]) continue;
      const ByteView message = peers_[peer]->seal(type, {sender.keys().current}, sealed_);
      client_.send_beyond_limit(message_class, static_cast<room::Index>(peer), message, {}, now);
    }
  };
  replace(broadcasts_[0], room::Class::kOrdered, SealedType::kOrderedKey);
  replace(broadcasts_[1], room::Class::kBulk, SealedType::kBulkKey);
  has_peer_left_ = false;
  client_.send_sync(now);
  sync_wait_ = Duration();
  last_flush_ = now;
}

bool KeyedMembership::has_recent_broadcast() const {
  return sync_wait_ || std::ranges::any_of(broadcasts_, &BroadcastSender::is_used);
}

// A member that is joining now may receive our recent broadcasts, and then needs our handshake. With nothing
// to deliver, that is not worth waiting for a link that is down.
void KeyedMembership::prepare_to_leave(Time now) {
  router_.move_to_link(now);
  if (has_recent_broadcast() && (!connection_.failure() || client_.backlog() + client_.unacknowledged() > 0))
    client_.send_sync(now);
}

Time KeyedMembership::next_deadline() const {
  if (missed_ || (!waiting_.empty() && wait_deadline_ == kNever)) return {};
  const Time next = std::min(router_.next_deadline(), wait_deadline_);
  if (!has_recent_broadcast() || !connection_.is_flowing()) return next;
  return std::min(next, sync_wait_ ? last_flush_ + (kMaxSyncWait - *sync_wait_) : next_rotation_);
}

}  // namespace relan::transport
