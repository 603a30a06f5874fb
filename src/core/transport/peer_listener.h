// A protocol that lives on a seat in a room: sessions, lockstep and the like.
#pragma once

#include <utility>

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/room/protocol.h"

namespace relan::room {

// What it has of the seat.
class PeerSender : NonCopyable {
 public:
  virtual ~PeerSender() = default;

  // False if there is no seat, or RoomClient::kMaxBacklog is reached. A stock relay gives every message to
  // everyone.
  virtual bool send(Class message_class, Index to, ByteView payload) = 0;
  // Bytes of ordered and bulk messages that have yet to be sent.
  [[nodiscard]] virtual size_t backlog() const = 0;
  [[nodiscard]] virtual Time now() const = 0;
  virtual uint32_t random() = 0;
};

// It is told the room's events in their order. Every other member joins before it speaks or leaves.
class PeerListener : NonCopyable {
 public:
  virtual ~PeerListener() = default;

  struct Arrival {
    Index index = 0;
    bool extended = false;        // the relay has tags and unicast
    std::vector<Member> members;  // who is there already, as far as the relay says
    size_t unlisted = 0;          // the rest
  };

  virtual void handle_room_entered(const Arrival& arrival) = 0;
  virtual void handle_room_exited() = 0;
  virtual void handle_joined(Member /*member*/) {}
  virtual void handle_left(Index index) = 0;
  virtual void handle_presence(Index /*index*/, bool /*away*/) {}
  virtual void handle_data(Index from, ByteView payload) = 0;
  // After the events that there are.
  virtual void handle_timeout() = 0;
};

}  // namespace relan::room
