#pragma once

#include <deque>
#include <map>
#include <string>

#include "core/bytes/non_copyable.h"
#include "games/babo/rules/drops.h"
#include "games/babo/rules/messages.h"

namespace relan::babo {

// From 1, and never used again.
using Connection = uint32_t;
inline constexpr Connection kEveryone = 0;

// What carries a game's packets. No call may come back into the game.
class Outlet : NonCopyable {
 public:
  virtual ~Outlet() = default;

  virtual void admit(Connection connection) = 0;
  // To one that has been admitted, or to all of those.
  virtual void send(Connection to, const Packet& packet) = 0;
  virtual void close(Connection connection) = 0;
};

// baboNet's server, as the game sees it. A poll gives one event at most, and newcomers are let in by a clock.
class Net {
 public:
  static constexpr size_t kMaxWaiting = 64;  // to be admitted
  // Of one connection, unread. A client sends a few in a frame.
  static constexpr size_t kMaxInbox = 256;

  struct Event {
    Connection connection = 0;
    bool is_lost = false;  // or else admitted
    std::string address;
  };

  struct Received {
    Connection from = 0;
    Message message;
  };

  Net(Outlet& outlet, Drops& drops) : outlet_(outlet), drops_(drops) {}

  // The transport's side. Zero if too many wait.
  Connection open(std::string address);
  // False if its inbox is full. The connection is then lost.
  bool deliver(Connection from, Id id, ByteView payload);
  void lose(Connection connection);

  // The game's side.
  std::optional<Event> poll();
  // One connection is drained before the next, in the order of admission.
  std::optional<Received> receive();
  void send(Connection to, const Message& message);
  // No event follows, and what it had sent is gone.
  void close(Connection connection);
  void close_all();

  uint32_t sent_count = 0;  // it wraps

 private:
  struct Peer {
    std::string address;
    std::deque<Message> inbox;
  };

  [[nodiscard]] bool is_admitted(Connection connection) const { return connection <= last_admitted_; }

  Outlet& outlet_;
  Drops& drops_;
  std::map<Connection, Peer> peers_;
  std::deque<Connection> lost_;
  Connection last_opened_ = 0;
  Connection last_admitted_ = 0;
  Connection draining_ = 0;
  float clock_ = 0;
};

}  // namespace relan::babo
