#pragma once

#include <map>

#include "core/bytes/non_copyable.h"
#include "core/diagnostics/advisor.h"
#include "core/lan/lan_node.h"

namespace relan::diagnostics {

// Counts a LanNode's traffic, measures the RTT to the relay and to the peers, and produces hints for the
// player about network problems. Call run() after each wait of the event loop, before LanNode::flush().
class Monitor : NonCopyable {
 public:
  // The relay is pinged at the first interval for kIdleAfter past a relayed packet of the game or a status
  // request. Otherwise the second applies, because pings would be much of the relay's traffic.
  static constexpr Duration kPingInterval = std::chrono::milliseconds(500);
  static constexpr Duration kIdlePingInterval = std::chrono::seconds(5);
  // After an idle time, a status request causes this many more pings, each as soon as the last is answered.
  static constexpr size_t kCatchUpPings = 10;
  // In a keyed room, a slow relay is reported only once the game has used the relay for this long. Every game
  // does so briefly, until the direct paths are found.
  static constexpr Duration kMinRelayUse = std::chrono::seconds(3);
  // A probe is an echo request to a peer. One is sent per interval, skipping peers idle for kIdleAfter.
  static constexpr Duration kProbeInterval = std::chrono::milliseconds(200);
  static constexpr Duration kProbeTimeout = std::chrono::seconds(5);
  static constexpr Duration kIdleAfter = std::chrono::seconds(5);

  struct Traffic {
    uint64_t packets = 0;
    uint64_t bytes = 0;  // of payloads
  };

  // Traffic counters. Each array holds the inbound and then the outbound direction.
  struct Meter {
    std::array<Traffic, 2> total;
    std::array<Traffic, 2> per_second;
    std::array<Traffic, 2> previous;  // `total` when `per_second` was last computed
  };

  struct Member {
    Meter meter;
    RoundTrips round_trips;  // on `path` only
    paths::PathKind path = paths::PathKind::kRelayTcp;
    Time active_until;       // kIdleAfter past the game's last packet to or from this peer
    Time probed;             // when the last probe was sent
    size_t loss_bursts = 0;  // recent separate episodes of probe loss
    Time last_burst;
  };

  // `record`, which may be empty, receives every packet that the game sends or receives.
  Monitor(lan::LanNode& node, std::function<void(const Hint&)> on_hint,
          std::function<void(const PacketInfo&, Time)> record);
  ~Monitor() { stack_.set_watcher({}); }

  void set_port_lister(Advisor::PortLister lister) { advisor_.set_port_lister(std::move(lister)); }
  void observe_external(Endpoint to, ByteView datagram = {}) { advisor_.observe_external(to, datagram); }
  void observe_lookup(const std::string& name) { advisor_.observe_lookup(name); }
  // Probes the idle peers and an idle relay too, so that the next status request finds recent figures.
  void measure_for_status(Time now);
  // Probes each peer whose last probe was at least `spacing` ago.
  void probe_everyone(Duration spacing, Time now);
  [[nodiscard]] bool awaits_answers() const { return !probes_.empty(); }
  // Counts each unanswered probe that was sent by that time as lost.
  void expire_probes(Time sent_by);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const {
    return std::min({next_check_, next_probe_, advisor_.next_deadline()});
  }
  void finish(Time now) { advisor_.finish(has_peers(), now); }

  [[nodiscard]] const Meter& meter() const { return meter_; }
  [[nodiscard]] const RoundTrips& relay() const { return relay_; }
  [[nodiscard]] const std::map<Ipv4, Member>& members() const { return members_; }
  [[nodiscard]] const std::vector<Hint>& hints() const { return advisor_.hints(); }

 private:
  struct Probe {
    Ipv4 to;
    Time sent;
  };

  void observe(const PacketInfo& packet, Time now);
  void handle_probe_reply(const PacketInfo& packet, Time now);
  [[nodiscard]] bool has_peers() const { return !stack_.directory().entries().empty(); }
  [[nodiscard]] bool can_probe(Ipv4 address, Time now) const;
  [[nodiscard]] paths::PathKind path_to(Ipv4 address, Time now) const;
  void follow_path(Ipv4 address, Member& member, Time now);
  void note_relay_use(Time now);
  void watch_relay(Time now);
  void ping_relay(Time now);
  void probe(Ipv4 address, Time now);
  void probe_next(Time now);
  void record_loss(const Probe& lost);
  void tick(Time now);

  transport::Transport& transport_;
  lan::LanStack& stack_;
  std::function<void(const PacketInfo&, Time)> record_;
  Advisor advisor_;
  Meter meter_;
  RoundTrips relay_;
  std::map<Ipv4, Member> members_;
  std::map<uint32_t, Probe> probes_;  // unanswered probes, by sequence number
  uint32_t last_probe_ = 0;
  bool has_relayed_peer_ = false;  // as of the last tick
  Time relay_use_start_;  // these two span the game's relayed packets, since the last gap of kIdleAfter
  Time relay_use_end_;
  Time watch_relay_until_;  // kPingInterval applies until then
  size_t catch_up_pings_ = 0;
  Time last_ping_;
  Time next_check_;
  Time next_probe_ = kNever;
  Time last_tick_;
};

}  // namespace relan::diagnostics
