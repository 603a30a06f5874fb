#pragma once

#include "core/bytes/non_copyable.h"
#include "core/transport/events.h"
#include "core/transport/keyed_membership.h"

namespace relan::transport {

// Carries messages between us and the other members of a room. Every protocol and front end reaches a room
// through this class. In a keyed room, the transport encrypts all messages, and sends datagrams over UDP if
// it can.
//
// The transport does no I/O. In each turn of the event loop, drain poll_event(), then send(), then flush(). A
// peer always appears in RoomEntered or PeerJoined before any other event names that peer.
class PeerTransport : NonCopyable {
 public:
  using State = RoomConnection::State;

  // A membership that misses a broadcast (see KeyedMembership) is replaced only this soon after it began, and
  // only once in this time. Otherwise the broadcast's sender is ignored, so that no member can keep another
  // out.
  static constexpr Duration kReplaceInterval = std::chrono::minutes(1);

  // Starts connecting to the room.
  PeerTransport(const link::Network& network, const link::Invite& invite, const ConnectionOptions& options,
                Time now);

  std::optional<Event> poll_event(Time now);
  // Queues `head` followed by `body` as one message, for a peer or for room::kEveryone. Returns false outside
  // a room, or when the queue of reliable messages is full. Unless extended(), the relay ignores `to` and
  // delivers to everyone.
  bool send(room::Class message_class, room::Index to, ByteView head, ByteView body, Time now) {
    if (is_keyed() && in_room()) return keyed_ && keyed_->send(message_class, to, {head, body}, now);
    return relay_.client().send(message_class, to, head, body, now);
  }
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Delivers the queued messages, then leaves the room.
  void leave(Time now);
  // While a peer has a direct path, our place in the room normally outlasts any outage of the relay. After
  // this call, the place ends with the relay's hold, so that waiting for the relay takes a bounded time.
  void stop_outlasting_relay() { relay_.stop_outlasting_relay(); }
  // Leaves the room at once, discarding the queued messages.
  void abandon();
  // While paused, the relay holds messages for us and the peers see us as away. UDP paths keep working.
  void set_paused(bool paused, Time now) { relay_.set_paused(paused, now); }

  // Starts measuring the round-trip time to the relay. take_relay_rtt() returns the result once.
  void ping_relay() { relay_.ping(); }
  std::optional<Duration> take_relay_rtt() { return relay_.take_rtt(); }

  [[nodiscard]] State state() const { return relay_.state(); }
  // The reason for a link that is down, a lost place in the room, or the end of the transport.
  [[nodiscard]] const std::optional<link::Failure>& failure() const { return relay_.failure(); }
  // Whether we have a place in the room. Unlike state(), this stays true while leaving.
  [[nodiscard]] bool in_room() const { return client().state() == room::RoomClient::State::kInRoom; }
  // Whether a new link has asked to reclaim our place, and the relay has not yet answered.
  [[nodiscard]] bool resuming() const { return client().resuming(); }
  [[nodiscard]] room::Index index() const { return client().index(); }
  [[nodiscard]] bool extended() const { return client().extended(); }  // the relay has relan's extensions
  [[nodiscard]] const room::Roster& roster() const { return keyed_ ? keyed_->roster() : client().roster(); }
  // The token that reclaims our place after a disconnect, and how long the relay holds the place, if it does.
  [[nodiscard]] const std::optional<room::Ticket>& ticket() const { return client().ticket(); }
  // Bytes of reliable messages that are not yet sent, and that are sent but not yet acknowledged.
  [[nodiscard]] size_t backlog() const { return client().backlog(); }
  [[nodiscard]] size_t unacknowledged() const { return client().unacknowledged(); }
  [[nodiscard]] const room::Drops& drops() const { return client().drops(); }

  [[nodiscard]] bool is_keyed() const { return relay_.is_keyed(); }
  // How our datagrams reach the peer, and what we know of our own NAT. A plain room has only the defaults.
  [[nodiscard]] paths::PathStatus path_to(room::Index peer, Time now) const {
    return keyed_ ? keyed_->router().path_to(peer, now) : paths::PathStatus();
  }
  [[nodiscard]] paths::NatStatus nat() const { return keyed_ ? keyed_->router().nat() : paths::NatStatus(); }

 private:
  [[nodiscard]] const room::RoomClient& client() const { return relay_.client(); }
  std::optional<room::Event> poll_keyed(Time now);
  std::optional<room::Event> handle_keyed_fault(Time now);
  void discard_packets();
  Event translate(const room::Event& event);
  Peer add_peer(room::Member member);

  RoomConnection relay_;
  std::unique_ptr<link::UdpSocket> socket_;  // null in a plain room, or without UDP
  bool direct_;
  std::unique_ptr<KeyedMembership> keyed_;  // exists during each membership of a keyed room
  Time next_replacement_;                   // these two are for kReplaceInterval
  Time entered_;
  std::array<Peer, 256> peers_;  // by index; the id is zero where no peer has been announced
  PeerId last_id_ = 0;
  std::optional<room::Event> deferred_;  // returned next, after the PeerJoined for its peer
  bool end_reported_ = false;
};

}  // namespace relan::transport
