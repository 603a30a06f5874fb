#pragma once

#include <functional>
#include <set>

#include "core/diagnostics/hint.h"
#include "core/diagnostics/packet_info.h"
#include "core/diagnostics/round_trips.h"

namespace relan::diagnostics {

// Derives Hints from the game's traffic and from RTTs. A game that works must produce no hints. Games that
// work also call master servers, and a host's game searches or announces itself while nobody answers. Those
// signs therefore count only if the game ends without having been in contact with another.
class Advisor {
 public:
  // A search is unanswered this long after its last broadcast. Servers announce themselves more often.
  static constexpr Duration kSearchTimeout = std::chrono::seconds(6);
  // If the game keeps broadcasting, its search is unanswered this long after the first broadcast.
  static constexpr Duration kMaxSearchTime = std::chrono::seconds(90);
  static constexpr size_t kMaxRefusals = 3;  // limit on kConnectionRefused hints
  static constexpr size_t kMinProbes = 5;    // RTT samples needed for a hint
  static constexpr size_t kMinLost = 3;      // loss bursts needed for a kPeerLoss hint
  static constexpr size_t kMaxHints = 16;
  // Limits each set of ports, and the set of pending connections.
  static constexpr size_t kMaxRemembered = 64;

  struct BoundPorts {
    std::set<uint16_t> udp;
    bool has_tcp_listener = false;  // that members can reach
  };
  using PortLister = std::function<BoundPorts()>;

  explicit Advisor(std::function<void(const Hint&)> on_hint) : on_hint_(std::move(on_hint)) {}

  // Lets the advisor see that a game which has searched is now a server.
  void set_port_lister(PortLister lister) { list_ports_ = std::move(lister); }

  void observe(const PacketInfo& packet, bool has_peers, Time now);
  // Records that the game tried to reach an address outside the LAN, and was refused. `datagram` is empty
  // for TCP.
  void observe_external(Endpoint to, ByteView datagram);
  // The same for a lookup of a name on the internet.
  void observe_lookup(const std::string& name) {
    if (!game_.internet_attempt)
      game_.internet_attempt = {.kind = Hint::Kind::kInternetAttempt, .name = name};
  }
  // Call only while the relay's speed matters to the game.
  void check_relay(const RoundTrips& relay);
  // `loss_bursts` counts the recent separate episodes of unanswered echo requests. One causes no hint.
  void check_loss(Ipv4 address, const RoundTrips& member, size_t loss_bursts);
  // These check the RTT to a peer whose datagrams pass through the relay, and to one whose datagrams do not.
  void check_relayed_peer(Ipv4 address, const RoundTrips& member, const RoundTrips& relay);
  void check_direct_peer(Ipv4 address, const RoundTrips& member);

  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return game_.needs_no_help ? kNever : game_.search_due; }
  // Call when a game exits. Emits the pending hints, and judges the next game afresh.
  void finish(bool has_peers, Time now);

  [[nodiscard]] const std::vector<Hint>& hints() const { return hints_; }

 private:
  // What is known about the game that is running.
  struct Game {
    bool needs_no_help = false;     // the game has met another or is a server: no search or internet hint
    bool is_probably_host = false;  // the search hint waits until the game ends
    std::set<uint16_t> destination_ports;  // of the game's broadcasts
    std::set<uint16_t> source_ports;       // of the game's broadcasts
    uint32_t query_hash = 0;               // of the data of the last broadcast
    std::optional<Ipv4> multicast_group;   // of the last search that used one
    bool is_ipx_search = false;
    Time first_search = kNever;
    Time search_due = kNever;
    bool has_search_hint = false;
    bool has_connected = false;
    size_t refusals = 0;
    std::set<std::pair<Endpoint, uint16_t>> connecting;  // remote endpoint and local port
    std::optional<Hint> internet_attempt;                // the first one
  };

  [[nodiscard]] bool is_answer(const PacketInfo& to_group) const;
  void observe_search(const PacketInfo& packet, bool has_peers, Time now);
  void observe_stream(const PacketInfo& packet);
  void add_search_hint(bool has_peers);
  // Returns false for a duplicate (same kind, endpoint, ports and name), or if kMaxHints is reached.
  bool add(const Hint& hint);

  std::function<void(const Hint&)> on_hint_;
  PortLister list_ports_;  // empty where the game's sockets cannot be listed
  std::vector<Hint> hints_;
  Game game_;
};

}  // namespace relan::diagnostics
