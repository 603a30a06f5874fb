#include "core/transport/peer_transport.h"

namespace relan::transport {

std::optional<Event> PeerTransport::poll_event(Time now) {
  if (state() == State::kEnded) deferred_.reset();  // the event's payload pointed into the closed link
  const auto event = deferred_ ? std::exchange(deferred_, std::nullopt) : relay_.poll_event(now);
  if (event) return translate(*event);
  if (state() != State::kEnded || std::exchange(end_reported_, true)) return std::nullopt;
  return Ended{failure()};
}

Time PeerTransport::next_deadline() const {
  return deferred_ || (state() == State::kEnded && !end_reported_) ? Time() : relay_.next_deadline();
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
