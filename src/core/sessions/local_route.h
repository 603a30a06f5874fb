#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "core/bytes/message_queue.h"
#include "core/sessions/session.h"

namespace relan::sessions {

// Carries ops between the DirectPlay members that one process runs, such as a game's server and its own
// client. While a session has no other members, its ops arrive at once, as they do on one computer under
// Windows. Otherwise all ops go through the relay, which gives them one order.
//
// A LocalRoute stands between a Session and its room in both directions.
class LocalRoute final : public transport::PeerListener {
 public:
  using Neighbours = std::vector<LocalRoute*>;  // the routes of one room

  // With this many bytes unread, further ops go through the relay, which applies backpressure.
  static constexpr size_t kMaxQueue = 2 * kMiB;

  LocalRoute(Session& session, std::shared_ptr<Neighbours> neighbours);
  ~LocalRoute() override;

  // Sends one of the session's ops. `relay` sends the op to the room, and returns false on failure.
  bool send(Index to, ByteView payload, const std::function<bool()>& relay);
  // Ops from neighbours must be fed to the session before any event of the room.
  [[nodiscard]] bool has_op() const { return !queue_.empty(); }
  void feed();

  void handle_room_entered(const transport::RoomEntered& entered) override;
  void handle_room_exited() override;
  void handle_left(Index index) override;
  void handle_data(Index from, ByteView payload) override;
  void handle_timeout() override { session_.handle_timeout(); }

 private:
  // A neighbour's op that is on its way to us through the relay, whose queue limits also bound these.
  struct Expected {
    size_t hash = 0;
    bool is_copy = false;  // the op has reached us directly too
  };

  [[nodiscard]] bool shares_session(const LocalRoute& other) const;
  [[nodiscard]] bool awaits_relay() const;
  [[nodiscard]] bool is_session_local() const;

  Session& session_;
  std::shared_ptr<Neighbours> neighbours_;
  MessageQueue queue_;                              // each message is the sender's index and an op
  std::map<Index, std::deque<Expected>> expected_;  // by sender
};

}  // namespace relan::sessions
