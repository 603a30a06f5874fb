#pragma once

#include <deque>
#include <map>

#include "apps/launcher/linux/game_process.h"
#include "apps/launcher/linux/packet_socket.h"
#include "apps/launcher/linux/stream_forwarder.h"
#include "core/lan/ip_layer.h"

namespace relan::launcher {

// Bridges the game's TCP connections to the room's streams.
//
// Whichever side connects, a socket in the proxy namespace (see network.h) binds to the peer's address and
// port and connects to the game. A SYN from the game gets no answer until the peer has accepted or refused.
// On acceptance our socket sends its own SYN, and the connection completes as a simultaneous open.
class TcpBridge {
 public:
  // `address` is the game's current address. RSTs and ICMP errors are sent on `output`.
  TcpBridge(os::EventLoop& loop, lan::LanStack& stack, lan::IpLayer& ip, GameProcess& game,
            PacketSocket& output, const Ipv4& address, Drops& drops)
      : loop_(loop), stack_(stack), ip_(ip), game_(game), output_(output), address_(address), drops_(drops) {}

  void handle_syn(const packet::Ip& ip, const packet::Syn& syn);
  void handle_incoming(lan::StreamId id);  // a peer is connecting to the game
  void handle_changed(lan::StreamId id);   // queues the connection for run_once()
  // Resets every connection, and discards undelivered data.
  void remove_all();
  // Fails the game's connect() with an ICMP error. `quote` is from the SYN.
  void send_unreachable(packet::Unreachable code, ByteView quote);

  // Call after all of a loop iteration's events, so that many frames become one write.
  void run_once();
  [[nodiscard]] Time next_deadline() const;

  // The latest progress of any connection that may still hold data from the game; nullopt if there is none.
  [[nodiscard]] std::optional<Time> last_progress() const;

 private:
  using Key = lan::Streams::Key;  // the peer, the peer's port, the game's port and the family

  struct PendingSyn {
    packet::Syn syn;
    Bytes quote;
  };

  struct Connection {
    Key key;
    std::optional<PendingSyn> pending;  // the game's SYN, until it is answered
    std::unique_ptr<StreamForwarder> forwarder;
    bool scheduled = false;  // is in run_queue_
  };

  Connection& add(lan::StreamId id);
  void run(lan::StreamId id);
  // Starts forwarding once the stream is established. Returns false if the connection has failed.
  bool open(lan::StreamId id, Connection& connection);
  os::Fd connect_to_game(Key key);
  void remove(lan::StreamId id);

  os::EventLoop& loop_;
  lan::LanStack& stack_;
  lan::IpLayer& ip_;
  GameProcess& game_;
  PacketSocket& output_;
  const Ipv4& address_;
  Drops& drops_;
  std::map<lan::StreamId, Connection> connections_;  // bounded by the stack's limit on streams
  std::map<Key, lan::StreamId> by_key_;
  std::deque<lan::StreamId> run_queue_;
  std::multimap<Time, packet::Head> retransmits_;  // of ICMP errors
  Time deadline_ = kNever;
  Bytes buffer_ = Bytes(lan::Streams::kMaxLinkBacklog);
};

}  // namespace relan::launcher
