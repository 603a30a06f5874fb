#pragma once

#include "core/transport/peer_transport.h"
#include "support/sim_internet.h"

namespace relan::test {

// A member of a simulated keyed room, on a bare PeerTransport. Records what it receives, and lets a test
// stand in for a relay that reads or alters its link.
class KeyedPlayer : public Node {
 public:
  struct Options {
    link::Invite invite = SimInternet::invite();
    transport::ConnectionOptions connection;
    bool direct = true;
    bool has_udp = true;
    bool is_proxied = false;
  };

  struct Received {
    room::Index from = 0;
    room::Class message_class = room::Class::kOrdered;
    Bytes payload;
    Time arrival;
  };

  KeyedPlayer(SimRoom& room, SimInternet& internet, Home& own_home, const Options& options);

  bool send(room::Class message_class, room::Index to, ByteView payload);
  [[nodiscard]] paths::PathStatus path_to(const KeyedPlayer& peer) const {
    return transport.path_to(peer.transport.index(), room_.now());
  }
  [[nodiscard]] uint64_t dropped(room::Drop drop) const { return transport.drops()[drop]; }
  // Returns the payloads since the last call, as text.
  Lines take_texts();

  void run(Time now) override;
  [[nodiscard]] Time next_deadline() const override {
    return is_stopped ? kNever : transport.next_deadline();
  }

  bool is_stopped = false;  // as by Ctrl-Z
  Home& home;
  Path path;
  std::vector<Bytes> link_input;   // every room message that the link received
  std::vector<Bytes> link_output;  // and sent
  std::deque<Bytes> injected;      // room messages that the link receives next
  std::function<bool(ByteView message)> drops_input;
  transport::PeerTransport transport;
  std::vector<Received> received;
  Lines events;  // "entered", "exited", "joined 1", "left 1", "link down", "link up", "ended"

 private:
  class TappedLink;

  link::Network make_network(SimInternet& internet, const Options& options);

  SimRoom& room_;
  bool is_proxied_;
};

// A SimRoom with its SimInternet.
struct KeyedRoom {
  explicit KeyedRoom(uint64_t seed = 1) : room({.seed = seed}), internet(room.add<SimInternet>(seed)) {}

  // Both add a member in a new home. join() also runs until the paths have been found.
  KeyedPlayer& add(Nat nat = Nat::kCone, const KeyedPlayer::Options& options = {}) {
    return room.add<KeyedPlayer>(internet, internet.add_home(nat), options);
  }
  KeyedPlayer& join(Nat nat = Nat::kCone, const KeyedPlayer::Options& options = {});

  SimRoom room;
  SimInternet& internet;
};

}  // namespace relan::test
