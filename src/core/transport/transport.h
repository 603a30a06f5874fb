#pragma once

#include "core/bytes/non_copyable.h"
#include "core/paths/route.h"
#include "core/transport/events.h"
#include "core/transport/room_connection.h"

namespace relan::transport {

// Carries messages between us and the other members of a room. Every protocol and front end reaches a room
// through this interface. A PeerTransport uses one relay, and a migration::MigratingTransport follows the
// room from one relay to the next.
//
// A transport does no I/O. In each turn of the event loop, drain poll_event(), then send(), then flush(). A
// peer always appears in RoomEntered or PeerJoined before any other event names that peer.
class Transport : NonCopyable {
 public:
  using State = RoomConnection::State;

  virtual ~Transport() = default;

  virtual std::optional<Event> poll_event(Time now) = 0;
  // Queues `head` followed by `body` as one message, for a peer or for room::kEveryone. Returns false outside
  // a room, or when the queue of reliable messages is full. Unless extended(), the relay ignores `to` and
  // delivers to everyone.
  virtual bool send(room::Class message_class, room::Index to, ByteView head, ByteView body, Time now) = 0;
  virtual void flush(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;

  // Delivers the queued messages, then leaves the room.
  virtual void leave(Time now) = 0;
  // Leaves the room at once, discarding the queued messages.
  virtual void abandon() = 0;
  // While a peer has a direct path, our place in the room normally outlasts any outage of the relay. After
  // this call, the place ends with the relay's hold, so that waiting for the relay takes a bounded time.
  void stop_outlasting_relay() { connection().stop_outlasting_relay(); }

  // Starts measuring the round-trip time to the relay. take_relay_rtt() returns the result once.
  void ping_relay() { connection().ping(); }
  std::optional<Duration> take_relay_rtt() { return connection().take_rtt(); }

  [[nodiscard]] State state() const { return connection().state(); }
  // The reason for a link that is down, a lost place in the room, or the end of the transport.
  [[nodiscard]] const std::optional<link::Failure>& failure() const { return connection().failure(); }
  // Whether we have a place in the room. Unlike state(), this stays true while leaving.
  [[nodiscard]] bool in_room() const { return client().state() == room::RoomClient::State::kInRoom; }
  // Whether a new link has asked to reclaim our place, and the relay has not yet answered.
  [[nodiscard]] bool resuming() const { return client().resuming(); }
  [[nodiscard]] room::Index index() const { return client().index(); }
  [[nodiscard]] bool extended() const { return client().extended(); }  // the relay has relan's extensions
  [[nodiscard]] virtual const room::Roster& roster() const = 0;
  // The token that reclaims our place after a disconnect, and how long the relay holds the place, if it does.
  [[nodiscard]] const std::optional<room::Ticket>& ticket() const { return client().ticket(); }
  // Bytes of reliable messages that are not yet sent, and that are sent but not yet acknowledged.
  [[nodiscard]] virtual size_t backlog() const { return client().backlog(); }
  [[nodiscard]] size_t unacknowledged() const { return client().unacknowledged(); }
  [[nodiscard]] const room::Drops& drops() const { return client().drops(); }

  [[nodiscard]] bool is_keyed() const { return connection().is_keyed(); }
  // How our datagrams reach the peer, and what we know of our own NAT. A plain room has only the defaults.
  [[nodiscard]] virtual paths::PathStatus path_to(room::Index peer, Time now) const = 0;
  [[nodiscard]] virtual paths::NatStatus nat() const = 0;

  // The connection to the relay that the room is on.
  RoomConnection& connection() { return *connection_; }
  [[nodiscard]] const RoomConnection& connection() const { return *connection_; }

 protected:
  // A subclass calls this function in its constructor, and whenever the room moves.
  void set_connection(RoomConnection& connection) { connection_ = &connection; }

 private:
  [[nodiscard]] const room::RoomClient& client() const { return connection().client(); }

  RoomConnection* connection_ = nullptr;
};

}  // namespace relan::transport
