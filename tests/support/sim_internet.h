// Simulated UDP for keyed rooms: homes behind NATs, and the relay's UDP port.
#pragma once

#include <deque>
#include <map>

#include "core/link/invite.h"
#include "core/link/network.h"
#include "support/bytes.h"
#include "support/sim_room.h"

namespace relan::test {

enum class Nat : uint8_t { kNone, kCone, kSymmetric, kNoUdp };

// One router and its uplink. Each setting applies to both directions, and may change at any time.
struct Home {
  // Forgets all NAT mappings. New mappings get other ports.
  void remap() {
    mappings.clear();
    keeps_ports = false;
  }

  struct Mapping {
    IpEndpoint inside;
    uint16_t port = 0;
    std::vector<IpEndpoint> contacted;  // only these may send to the port
  };

  Nat nat = Nat::kCone;
  Ipv4 address;
  Duration delay = std::chrono::milliseconds(20);
  Duration jitter{};  // reorders packets
  size_t loss_per_mille = 0;
  size_t copies_per_mille = 0;  // of packets that arrive twice
  size_t bytes_per_second = 0;  // limits only the upload; 0 for no limit
  Duration max_queue{};         // a packet that would wait longer is dropped
  bool is_cut = false;          // for UDP only
  bool blocks_peers = false;    // lets UDP pass only to and from the relay
  int side = 0;                 // of a partition: UDP passes only between homes on one side

  size_t bytes_sent = 0;  // with 28 bytes of headers for each packet
  Time busy_until;
  bool keeps_ports = true;
  std::vector<Mapping> mappings;
};

class SimInternet : public Node {
 public:
  struct Packet {
    IpEndpoint from;
    IpEndpoint to;
    Bytes data;
  };

  static IpEndpoint relay_address() { return IpEndpoint::of({ipv4(11, 0, 0, 1), 9000}); }
  // The invite of a keyed room. Each number gives another secret.
  static link::Invite invite(uint64_t number = 1);

  // Add this node before the room's first member.
  SimInternet(SimRoom& room, uint64_t seed = 1);

  Home& add_home(Nat nat = Nat::kCone);
  // The network of a new machine in `home`. `path` carries its links.
  link::Network network(Home& home, Path& path);
  // As SimRoom::restart_relay(), with the UDP port.
  void restart_relay();
  // Sends a packet from outside any home.
  void inject(Packet packet) { route(std::move(packet), room_.now()); }

  void run(Time now) override;
  [[nodiscard]] Time next_deadline() const override {
    return flying_.empty() ? kNever : flying_.begin()->first;
  }
  room::UdpRelay& udp_relay() { return *udp_relay_; }

  bool relay_is_down = false;  // for UDP only
  size_t relay_bytes = 0;      // received by the relay's UDP port
  bool is_recording = false;
  std::vector<Packet> recorded;  // with public addresses

 private:
  class Socket;

  void start_udp_relay();
  void send(Socket& from, const IpEndpoint& to, ByteView data);
  void route(Packet packet, Time time);
  void arrive(const Packet& packet, Time now);
  // Returns the delay, or nullopt if the uplink loses the packet.
  std::optional<Duration> cross(const Home& home, const IpEndpoint& other_end);
  Home* home_at(const IpEndpoint& address);

  SimRoom& room_;
  Random random_;
  std::deque<Home> homes_;
  // Shared with the sockets, which may outlive this node.
  std::shared_ptr<std::vector<Socket*>> sockets_ = std::make_shared<std::vector<Socket*>>();
  uint8_t machines_ = 0;
  std::multimap<Time, Packet> flying_;
  std::optional<room::UdpRelay> udp_relay_;
};

}  // namespace relan::test
