// The interfaces between a PeerTransport and a protocol that runs over it, such as sessions or lockstep.
#pragma once

#include "core/bytes/non_copyable.h"
#include "core/transport/events.h"

namespace relan::transport {

// Interface for sending to the room, with the clock and random numbers that a protocol needs.
class PeerSender : NonCopyable {
 public:
  virtual ~PeerSender() = default;

  // Queues a message for a peer or room::kEveryone. Returns false outside a room, or if the queue is full.
  virtual bool send(room::Class message_class, room::Index to, ByteView payload) = 0;
  // Bytes of reliable messages that are not yet sent.
  [[nodiscard]] virtual size_t backlog() const = 0;
  [[nodiscard]] virtual Time now() const = 0;
  virtual uint32_t random() = 0;
};

// Receives the transport's events in order. events.h describes each event.
class PeerListener : NonCopyable {
 public:
  virtual ~PeerListener() = default;

  virtual void handle_room_entered(const RoomEntered& entered) = 0;
  virtual void handle_room_exited() = 0;
  virtual void handle_joined(room::Member /*member*/) {}
  virtual void handle_left(room::Index index) = 0;
  // `index` is our own index when our link went down or came back.
  virtual void handle_presence(room::Index /*index*/, bool /*away*/) {}
  virtual void handle_data(room::Index from, ByteView payload) = 0;
  // Called after each batch of events, to run the protocol's timers.
  virtual void handle_timeout() = 0;
};

}  // namespace relan::transport
