#pragma once

#include <functional>
#include <set>

#include "core/diagnostics/hint.h"
#include "core/diagnostics/packet_info.h"
#include "core/diagnostics/round_trips.h"

namespace relan::diagnostics {

// Derives Hints from the game's traffic and from RTTs. A healthy match must produce no hints. A waiting game
// server also broadcasts and contacts a master server, so those signs count only after a timeout.
class Advisor {
 public:
  // A search is unanswered this long after its last broadcast. Servers announce themselves more often.
  static constexpr Duration kSearchTimeout = std::chrono::seconds(6);
  // If the game keeps broadcasting, its search is unanswered this long after the first broadcast.
  static constexpr Duration kMaxSearchTime = std::chrono::seconds(90);
  static constexpr Duration kOutsideTimeout = std::chrono::seconds(3);  // from an external TCP connect
  static constexpr size_t kMaxRefusals = 3;                             // limit on kConnectionRefused hints
  static constexpr size_t kMinProbes = 5;                               // RTT samples needed for a hint
  static constexpr size_t kMinLost = 3;  // loss bursts needed for a kPeerLoss hint
  static constexpr size_t kMaxHints = 16;
  // Limits each set of ports, and the set of pending connections.
  static constexpr size_t kMaxRemembered = 64;

  explicit Advisor(std::function<void(const Hint&)> on_hint) : on_hint_(std::move(on_hint)) {}

  void observe(const PacketInfo& packet, bool has_peers, Time now);
  // Records that the game tried to reach an address outside the LAN, and was refused.
  void observe_external(Endpoint to, bool is_tcp, Time now);
  // Call only while the relay's speed matters to the game.
  void check_relay(const RoundTrips& relay);
  // `loss_bursts` counts the recent separate episodes of unanswered echo requests. One causes no hint.
  void check_loss(Ipv4 address, const RoundTrips& member, size_t loss_bursts);
  // These check the RTT to a peer whose datagrams pass through the relay, and to one whose datagrams do not.
  void check_relayed_peer(Ipv4 address, const RoundTrips& member, const RoundTrips& relay);
  void check_direct_peer(Ipv4 address, const RoundTrips& member);

  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const {
    return found_peer_ ? kNever : std::min(search_due_, outside_due_);
  }
  void finish(bool has_peers, Time now);  // call when the game exits, to emit the pending hints

  [[nodiscard]] const std::vector<Hint>& hints() const { return hints_; }

 private:
  void observe_stream(const PacketInfo& packet);
  void add_search_hint(bool has_peers);
  // Returns false for a duplicate (same kind and endpoint), or if kMaxHints is reached.
  bool add(const Hint& hint);

  std::function<void(const Hint&)> on_hint_;
  std::vector<Hint> hints_;
  bool found_peer_ = false;  // ends the search and internet hints

  std::set<uint16_t> destination_ports_;  // destination ports of our broadcasts
  std::set<uint16_t> source_ports_;       // source ports of our broadcasts
  uint32_t query_hash_ = 0;               // of the data of our last broadcast
  bool is_ipx_search_ = false;
  Time first_search_ = kNever;
  Time search_due_ = kNever;
  bool has_connected_ = false;
  size_t refusals_ = 0;
  std::set<std::pair<Endpoint, uint16_t>> connecting_;  // remote endpoint and local port
  std::optional<Endpoint> outside_;  // the first destination outside the LAN that the game tried
  Time outside_due_ = kNever;        // when to emit kInternetAttempt
};

}  // namespace relan::diagnostics
