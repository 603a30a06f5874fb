#pragma once

#include <deque>

#include "apps/launcher/linux/pump.h"
#include "apps/launcher/linux/rejecter.h"
#include "core/lan/lan_stack.h"

namespace relan::launcher {

// Joins the game's TCP connections to the room's streams.
//
// In either direction, a socket of the hub takes the other member's address and port and connects to
// the game's. When the game is the one connecting, its SYN goes unanswered until the room has spoken,
// so a refusal is a real one; ours then crosses it, which TCP calls a simultaneous open.
class TcpBridge {
 public:
  using SocketSource = std::function<os::Fd()>;

  TcpBridge(os::EventLoop& loop, lan::LanStack& station, Rejecter& rejecter, Drops& drops,
            SocketSource sockets);

  void handle_syn(const packet::Ip& ip, const packet::Syn& syn);
  void handle_incoming(lan::StreamId id);
  void handle_changed(lan::StreamId id);
  // Resets every connection, whatever it had yet to deliver.
  void remove_all();

  // Call it once the round's events are in, so that many frames make one write.
  void run_once();
  [[nodiscard]] Time next_deadline() const { return awake_.empty() ? deadline_ : Time(); }

  // When a connection last moved a byte, among those that may hold something that the game wrote.
  // Nothing if there is no such connection.
  [[nodiscard]] std::optional<Time> last_progress() const;

 private:
  using Key = lan::Streams::Key;

  struct Attempt {
    packet::Syn syn;
    Bytes quote;
  };

  struct Connection {
    Key key;
    std::optional<Attempt> attempt;  // the game's SYN, until it is answered
    std::unique_ptr<Pump> pump;
    bool awake = false;
  };

  Connection& add(lan::StreamId id);
  void run(lan::StreamId id);
  // Gives whether the connection lives on.
  bool open(lan::StreamId id, Connection& connection);
  os::Fd connect_to_game(Key key);
  void remove(lan::StreamId id);

  os::EventLoop& loop_;
  lan::LanStack& station_;
  Rejecter& rejecter_;
  Drops& drops_;
  SocketSource sockets_;
  std::map<lan::StreamId, Connection> connections_;  // no more than the station has streams
  std::map<Key, lan::StreamId> by_key_;
  std::deque<lan::StreamId> awake_;
  Time deadline_ = kNever;
  Bytes buffer_ = Bytes(64 * kKiB);
};

}  // namespace relan::launcher
