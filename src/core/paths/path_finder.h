#pragma once

#include <vector>

#include "core/bytes/rate_limit.h"
#include "core/paths/route.h"
#include "core/room/drops.h"

namespace relan::paths {

// Chooses the UDP path to one peer. Decides when to probe each candidate route, selects the best route that
// answers, and gives up a selected route that stops answering. Probes also punch the holes in both NATs.
class PathFinder {
 public:
  // The most addresses that a peer may announce, and that we learn from its probes.
  static constexpr size_t kMaxAnnounced = 12;
  static constexpr size_t kMaxLearned = 4;
  // A round of probes starts at this interval, which doubles after each probe.
  static constexpr Duration kFirstInterval = std::chrono::milliseconds(50);
  static constexpr uint8_t kProbesPerRound = 7;
  // Without a direct path, each candidate gets one more probe at this interval. An idle path gets one at
  // kKeepAlive. Both are well below the 30 s after which many NATs forget a mapping.
  static constexpr Duration kRetryInterval = std::chrono::seconds(15);
  static constexpr Duration kKeepAlive = std::chrono::seconds(10);
  // A route that has failed is probed at this interval, for kRecoveryTime.
  static constexpr Duration kRecoveryInterval = std::chrono::milliseconds(250);
  static constexpr Duration kRecoveryTime = std::chrono::seconds(30);
  // A direct route that has answered is probed at kRetryInterval for this long, even beside another direct
  // path.
  static constexpr Duration kRememberTime = std::chrono::minutes(10);
  // A later answer is ignored. Such a probe has waited for a stopped process, and does not measure the route.
  static constexpr Duration kMaxRtt = std::chrono::seconds(3);
  // A selected route fails if this many probes in a row get no answer.
  static constexpr uint8_t kChecks = 3;
  // Probes of other routes than the selected one: 20 a second, after a burst of 100. A peer can name any
  // address, so this limits what it can make us send to a third party.
  static constexpr Duration kProbeCost = std::chrono::milliseconds(50);
  static constexpr Duration kProbeBurst = std::chrono::seconds(5);

  // The same limit for all peers together: 200 a second, after a burst of 1,000.
  static constexpr Duration kSharedProbeCost = kProbeCost / 10;

  struct Selected {
    Route route;
    Duration rtt{};
  };

  // Replaces the routes that the peer has announced, and probes those that could improve on the selected one.
  void set_announced(const std::vector<Route>& routes, Time now);
  // Starts a new round of probes on every candidate, and checks the selected route.
  void restart(Time now);

  // Starts testing the selected route, whose RTT is now `rtt`, unless that test is running.
  void check(Duration rtt, Time now);
  // Call when the peer has acknowledged a packet on the selected route.
  void confirm(Time now);

  // Returns a route to probe now.
  std::optional<Route> poll_probe(RateLimit& shared_rate, room::Drops& drops, Time now);
  // Records a probe that is being sent, on any route. `id` must be random.
  void note_probe(uint64_t id, const Route& route, Time now);
  // Returns the route and the RTT of the probe that was answered, or nullopt for an unknown id.
  std::optional<Selected> handle_answer(uint64_t id, Time now);

  [[nodiscard]] const std::optional<Selected>& selected() const { return selected_; }
  [[nodiscard]] Time next_deadline() const;

 private:
  struct Candidate {
    Route route;
    bool learned = false;  // has answered a probe, and is not announced
    uint8_t probes = 0;    // in the current round
    Time next_probe;
    Time last_probe;
    Time recovering_until;
    Time remembered_until;
  };

  struct Probe {
    uint64_t id = 0;
    Route route;
    Time sent;
  };

  Candidate& candidate_for(const Route& route);
  [[nodiscard]] bool wants_probe(const Candidate& candidate) const;
  [[nodiscard]] bool has_direct() const { return selected_ && selected_->route.kind == PathKind::kDirect; }
  void start_round(Time now);
  void fail(Time now);

  std::vector<Candidate> candidates_;
  std::vector<Probe> probes_;  // unanswered, oldest first
  RateLimit probe_rate_;
  std::optional<Selected> selected_;
  Time next_check_ = kNever;  // when to probe the selected route, or to give it up
  uint8_t checks_ = 0;        // unanswered probes of the selected route
};

}  // namespace relan::paths
