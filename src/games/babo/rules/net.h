// Queues between the transport and the game, with the timing of baboNet, the original's network library.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "core/bytes/fair_share.h"
#include "core/bytes/non_copyable.h"
#include "games/babo/rules/drops.h"
#include "games/babo/rules/messages.h"

namespace relan::babo {

// Connection IDs start at 1 and are never reused.
using ConnectionId = uint32_t;
inline constexpr ConnectionId kEveryone = 0;

// Interface to the transport. Implementations must not call back into the game.
class GameTransport : NonCopyable {
 public:
  virtual ~GameTransport() = default;

  virtual void admit(ConnectionId connection) = 0;  // the connection now receives broadcasts
  // `to` is an admitted connection, or kEveryone for all admitted connections.
  virtual void send(ConnectionId to, const NetFrame& packet) = 0;
  virtual void close(ConnectionId connection) = 0;
};

// Each poll() returns at most one event. New connections wait, and are admitted to the game one at a time.
// Their addresses take turns.
class BaboNet {
 public:
  static constexpr size_t kMaxWaiting = 64;  // connections not yet admitted
  // Unread messages per connection. A client normally sends a few per frame.
  static constexpr size_t kMaxInbox = 256;

  struct Event {
    ConnectionId connection = 0;
    bool is_lost = false;  // false means newly admitted
    std::string address;
  };

  struct Received {
    ConnectionId from = 0;
    GameMessage message;
  };

  BaboNet(GameTransport& transport, Drops& drops) : transport_(transport), drops_(drops) {}

  // Called by the transport. open() returns 0 if too many connections are waiting.
  ConnectionId open(std::string address, const ShareKey& key = {});
  // Returns false, and treats the connection as lost, if its inbox is full.
  bool deliver(ConnectionId from, Id id, ByteView payload);
  void lose(ConnectionId connection);  // the client has disconnected

  // Called by the game.
  std::optional<Event> poll();
  // Returns all of one connection's messages before the next connection's, in the order of their IDs.
  std::optional<Received> receive();
  void send(ConnectionId to, const GameMessage& message);
  // Discards the connection's unread messages. No event is raised.
  void close(ConnectionId connection);
  void close_all();
  [[nodiscard]] ShareKey key_of(ConnectionId connection) const;

  uint32_t sent_count = 0;  // calls to send(); wraps around

 private:
  struct ConnectionState {
    std::string address;
    ShareKey key;
    uint64_t round = 0;  // an address has one waiting connection in each round, and lower rounds go first
    std::deque<GameMessage> inbox;
  };

  [[nodiscard]] bool is_admitted(ConnectionId connection) const {
    return std::ranges::count(waiting_, connection) == 0;
  }

  GameTransport& transport_;
  Drops& drops_;
  std::map<ConnectionId, ConnectionState> connections_;
  std::vector<ConnectionId> waiting_;  // oldest first
  std::deque<ConnectionId> lost_;
  ConnectionId last_opened_ = 0;
  uint64_t round_ = 0;         // of the last admitted connection
  ConnectionId draining_ = 0;  // the connection that receive() is reading
  float clock_ = 0;            // grows by 1/30 with each poll(); at 0.5, a waiting connection is admitted
};

}  // namespace relan::babo
