#include "core/transport/peer_transport.h"

#include "core/link/host_link.h"

namespace relan::transport {

PeerTransport::PeerTransport(const link::Network& network, const link::Invite& invite,
                             const ConnectionOptions& options, Time now)
    : relay_(network, invite, options, now),
      socket_(link::open_udp_for(network, invite)),
      direct_(network.direct) {
  set_connection(relay_);
}

std::optional<Event> PeerTransport::poll_event(Time now) {
  if (state() == State::kEnded) deferred_.reset();  // the event's payload pointed into the closed link
  auto event = std::exchange(deferred_, std::nullopt);
  if (!event) event = is_keyed() ? poll_keyed(now) : relay_.poll_event(now);
  if (event) return translate(*event);
  if (state() != State::kEnded || std::exchange(end_reported_, true)) return std::nullopt;
  return Ended{failure()};
}

// Datagrams come first, so that a peer's last datagram on a direct path precedes its LEAVE.
std::optional<room::Event> PeerTransport::poll_keyed(Time now) {
  while (true) {
    if (keyed_) {
      if (auto event = keyed_->poll_event(now)) return event;
      if (keyed_->missed_broadcast() || keyed_->is_exhausted()) return handle_keyed_fault(now);
      relay_.set_has_direct_path(keyed_->router().has_direct_path(), now);
    }
    const auto event = relay_.poll_event(now);
    if (!in_room()) keyed_.reset();
    if (!keyed_) discard_packets();
    if (event && std::holds_alternative<room::Welcomed>(*event)) {
      keyed_ = std::make_unique<KeyedMembership>(relay_, socket_.get(), direct_, now);
      entered_ = now;
      return event;
    }
    if (!event || std::holds_alternative<room::MembershipEnded>(*event)) return event;
    if (!keyed_) {
      relay_.client().drops().add(room::Drop::kBeforeKey);  // making the keys ran out of memory
    } else if (auto decrypted = keyed_->handle_event(*event, now)) {
      return decrypted;
    }
  }
}

std::optional<room::Event> PeerTransport::handle_keyed_fault(Time now) {
  const auto peer = keyed_->missed_broadcast();
  if (peer && (now < next_replacement_ || now > entered_ + kReplaceInterval || state() == State::kLeaving))
    return keyed_->distrust(*peer);
  next_replacement_ = now + kReplaceInterval;
  keyed_.reset();
  return relay_.replace_membership(peer ? "we lack the key to a member's message"
                                        : "too many members have come and gone");
}

// Reads the socket outside a membership, or the event loop would spin. Closes the socket at the end.
void PeerTransport::discard_packets() {
  if (state() == State::kEnded) socket_.reset();
  while (socket_ && socket_->receive()) relay_.client().drops().add(room::Drop::kUnknownSender);
}

void PeerTransport::flush(Time now) {
  if (keyed_) keyed_->flush(now);
  if (keyed_) relay_.set_has_direct_path(keyed_->router().has_direct_path(), now);
  relay_.flush(now);
}

Time PeerTransport::next_deadline() const {
  if (deferred_ || (state() == State::kEnded && !end_reported_)) return {};
  if (keyed_) return std::min(relay_.next_deadline(), keyed_->next_deadline());
  return std::min(relay_.next_deadline(), socket_ ? socket_->next_deadline() : kNever);
}

void PeerTransport::leave(Time now) {
  if (keyed_ && state() != State::kLeaving) keyed_->prepare_to_leave(now);
  relay_.leave(now);
}

void PeerTransport::abandon() {
  relay_.abandon();
  keyed_.reset();
  socket_.reset();
}

Event PeerTransport::translate(const room::Event& event) {
  // Reports a peer that the relay did not list, and keeps `event` for the next poll.
  const auto announce = [&](room::Index unlisted) {
    deferred_ = event;
    return PeerJoined{add_peer({.index = unlisted}), true};
  };
  if (const auto* data = std::get_if<room::Data>(&event)) {
    if (peers_[data->peer].id == 0) return announce(data->peer);
    return Message{peers_[data->peer], data->message_class, data->payload};
  }
  if (const auto* left = std::get_if<room::Left>(&event)) {
    if (peers_[left->index].id == 0) return announce(left->index);
    return PeerLeft{std::exchange(peers_[left->index], {})};
  }
  if (const auto* joined = std::get_if<room::Joined>(&event)) return PeerJoined{add_peer(joined->member)};
  if (const auto* presence = std::get_if<room::Presence>(&event)) {
    if (presence->index == index()) return LinkChanged{presence->away};
    peers_[presence->index].member.away = presence->away;
    return PeerPresence{peers_[presence->index]};
  }
  peers_ = {};
  if (std::holds_alternative<room::MembershipEnded>(event)) return RoomExited{state() == State::kRejoining};
  RoomEntered entered{.index = index(), .extended = extended(), .unlisted = roster().unidentified()};
  for (const room::Member& member : roster().members()) entered.peers.push_back(add_peer(member));
  return entered;
}

Peer PeerTransport::add_peer(room::Member member) { return peers_[member.index] = {++last_id_, member}; }

}  // namespace relan::transport
