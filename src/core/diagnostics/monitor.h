#pragma once

#include "core/bytes/non_copyable.h"
#include "core/diagnostics/advisor.h"
#include "core/lan/lan_node.h"

namespace relan::diagnostics {

// Watches a game's seat: it counts what passes, times the way to the relay and to the members, and gives
// hints.
//
// Call run() after each wait, before the membership is flushed.
class Monitor : NonCopyable {
 public:
  static constexpr Duration kPingInterval = std::chrono::milliseconds(500);
  // For all members together, so that a large room costs no more. Only those that the game talks to are
  // probed.
  static constexpr Duration kProbeInterval = std::chrono::milliseconds(200);
  static constexpr Duration kProbePatience = std::chrono::seconds(5);
  static constexpr Duration kIdleAfter = std::chrono::seconds(5);

  struct Traffic {
    uint64_t packets = 0;
    uint64_t bytes = 0;  // of payloads
  };

  // Both directions, in all and in the last whole second.
  struct Meter {
    std::array<Traffic, 2> total;  // in, out
    std::array<Traffic, 2> per_second;
    std::array<Traffic, 2> earlier;
  };

  struct Member {
    Meter meter;
    RoundTrips round_trips;
    Time active_until;
    Time probed;
    size_t spells = 0;  // of loss
    Time last_spell;
  };

  // `record` is given all that the game sends and is sent. It may be empty.
  Monitor(lan::LanNode& node, std::function<void(const Hint&)> on_hint,
          std::function<void(const PacketInfo&, Time)> record);
  ~Monitor() { stack_.set_watcher({}); }

  void see_outside(Endpoint to, bool is_tcp, Time now) { advisor_.see_outside(to, is_tcp, now); }
  // For someone who is looking: also those that the game does not talk to.
  void probe_everyone(Time now);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;
  void finish(Time now) { advisor_.finish(has_company(), now); }

  [[nodiscard]] const Meter& meter() const { return meter_; }
  [[nodiscard]] const RoundTrips& relay() const { return relay_; }
  [[nodiscard]] const std::map<Ipv4, Member>& members() const { return members_; }
  [[nodiscard]] const std::vector<Hint>& hints() const { return advisor_.hints(); }

 private:
  struct Probe {
    Ipv4 to;
    Time sent;
  };

  void see(const PacketInfo& seen, Time now);
  void handle_answer(const PacketInfo& seen, Time now);
  [[nodiscard]] bool has_company() const { return !stack_.directory().entries().empty(); }
  [[nodiscard]] bool can_probe(Ipv4 address) const;
  void probe(Ipv4 address, Time now);
  void probe_next(Time now);
  void note_loss(const Probe& lost);
  void tick(Time now);

  transport::PeerTransport& transport_;
  lan::LanStack& stack_;
  std::function<void(const PacketInfo&, Time)> record_;
  Advisor advisor_;
  Meter meter_;
  RoundTrips relay_;
  std::map<Ipv4, Member> members_;
  std::map<uint32_t, Probe> probes_;  // by their numbers, which rise
  uint32_t last_probe_ = 0;
  Time next_ping_;
  Time next_probe_ = kNever;
  Time last_tick_;
};

}  // namespace relan::diagnostics
