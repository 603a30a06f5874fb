// Queues between the transport and the game, with the timing of baboNet, the original's network library.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "core/bytes/non_copyable.h"
#include "games/babo/rules/drops.h"
#include "games/babo/rules/messages.h"

namespace relan::babo {

// Connection IDs start at 1 and are never reused.
using Connection = uint32_t;
inline constexpr Connection kEveryone = 0;

// Interface to the transport. Implementations must not call back into the game.
class Outlet : NonCopyable {
 public:
  virtual ~Outlet() = default;

  virtual void admit(Connection connection) = 0;
  // `to` is an admitted connection, or kEveryone for all admitted connections.
  virtual void send(Connection to, const Packet& packet) = 0;
  virtual void close(Connection connection) = 0;
};

// Each poll() returns at most one event. A timer admits waiting connections one at a time.
class BaboNet {
 public:
  static constexpr size_t kMaxWaiting = 64;  // connections not yet admitted
  // Unread messages per connection. A client normally sends a few per frame.
  static constexpr size_t kMaxInbox = 256;

  struct Event {
    Connection connection = 0;
    bool is_lost = false;  // false means newly admitted
    std::string address;
  };

  struct Received {
    Connection from = 0;
    Message message;
  };

  BaboNet(Outlet& outlet, Drops& drops) : outlet_(outlet), drops_(drops) {}

  // Called by the transport. open() returns 0 if too many connections are waiting.
  Connection open(std::string address);
  // Returns false, and treats the connection as lost, if its inbox is full.
  bool deliver(Connection from, Id id, ByteView payload);
  void lose(Connection connection);

  // Called by the game.
  std::optional<Event> poll();
  // One connection is drained before the next, in the order of admission.
  std::optional<Received> receive();
  void send(Connection to, const Message& message);
  // Discards the connection's unread messages. No event is raised.
  void close(Connection connection);
  void close_all();

  uint32_t sent_count = 0;  // wraps around

 private:
  struct ConnectionState {
    std::string address;
    std::deque<Message> inbox;
  };

  [[nodiscard]] bool is_admitted(Connection connection) const { return connection <= last_admitted_; }

  Outlet& outlet_;
  Drops& drops_;
  std::map<Connection, ConnectionState> connections_;
  std::deque<Connection> lost_;
  Connection last_opened_ = 0;
  Connection last_admitted_ = 0;
  Connection draining_ = 0;
  float clock_ = 0;
};

}  // namespace relan::babo
