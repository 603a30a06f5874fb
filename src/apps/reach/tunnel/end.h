#pragma once

#include <list>

#include "apps/reach/dht/board.h"
#include "apps/reach/tunnel/puncher.h"
#include "apps/reach/tunnel/session.h"

namespace relan::tunnel {

// What Host and Guest share: the board in the DHT, our own contact, and the open sessions. An end does no
// I/O. In each turn of the event loop, pass the packets to handle_packet(), call run(), use the sessions'
// streams, and call flush().
class End : NonCopyable {
 public:
  struct Received {
    SessionId session = 0;
    Session::Datagram datagram;
  };

  virtual ~End() = default;

  // Replaces the nodes from which searches of the DHT start.
  void set_bootstrap(std::vector<IpEndpoint> nodes, Time now);
  // Sets the fields of our contact that do not come from the DHT. A `tcp` without an IP address gets our
  // public one, in case the player has forwarded the port.
  void set_local(const Contact& local) { local_ = local; }

  std::optional<Received> handle_packet(const Path& path, ByteView packet, Time now);
  // Runs the timers, and removes the sessions that have ended.
  void run(Time now);
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  std::list<Session>& sessions() { return sessions_; }
  Session* find(SessionId id);
  // A spare socket that is not in use may be closed.
  [[nodiscard]] bool uses_socket(uint16_t socket) const;

  [[nodiscard]] const Contact& contact() const { return contact_; }
  [[nodiscard]] bool is_in_dht() const { return board_.has_value(); }
  [[nodiscard]] dht::Board::Status dht_status() const {
    return board_ ? board_->status() : dht::Board::Status();
  }
  [[nodiscard]] std::vector<IpEndpoint> good_nodes() const {
    return board_ ? board_->good_nodes() : good_nodes_;
  }
  Drops& drops() { return drops_; }
  [[nodiscard]] std::string drop_summary() const {
    return drops_.summary() + (board_ ? board_->drop_summary() : dht_drops_);
  }

 protected:
  explicit End(Setup setup) : setup_(std::move(setup)) {}

  void enter_dht(uint32_t id, Time now);
  void leave_dht();

  // Takes a KNOCK, a HELLO or a WELCOME.
  virtual void handle_probe(const Path& path, Type type, SessionId id, ByteView packet, Time now) = 0;
  virtual void handle_peer(uint32_t id, const Contact& peer, Time now) = 0;
  // Called when contact() has changed, and when it first has a public address.
  virtual void handle_own_change(Time now) = 0;
  virtual void punch(Time now) = 0;
  [[nodiscard]] virtual Time next_punch() const = 0;
  [[nodiscard]] virtual bool uses_spares() const = 0;

  const Setup setup_;
  Drops drops_;
  std::optional<dht::Board> board_;
  std::list<Session> sessions_;

 private:
  void update_contact(Time now);

  std::vector<IpEndpoint> bootstrap_;
  std::vector<IpEndpoint> good_nodes_;  // these two are of the last board
  std::string dht_drops_;
  Contact local_;
  Contact contact_;
  bool has_contact_ = false;  // contact_ is from the current board
};

}  // namespace relan::tunnel
