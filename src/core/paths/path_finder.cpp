#include "core/paths/path_finder.h"

namespace relan::paths {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMaxUnansweredProbes = 128;

// A direct route beats the relay. Otherwise the RTT must be clearly lower, so that noise does not switch the
// path. A private address has a head start, so that housemates use their LAN and not their router's hairpin.
bool is_better(const PathFinder::Selected& next, const PathFinder::Selected& current) {
  if (next.route.kind != current.route.kind) return next.route.kind == PathKind::kDirect;
  const auto cost = [](const PathFinder::Selected& path) {
    return path.rtt + milliseconds(path.route.address.is_public() ? 10 : 0);
  };
  return cost(next) + next.rtt / 8 + milliseconds(2) < cost(current);
}

}  // namespace

void PathFinder::set_announced(const std::vector<Route>& routes, Time now) {
  std::erase_if(candidates_, [&](const Candidate& candidate) {
    return !candidate.learned && std::ranges::count(routes, candidate.route) == 0;
  });
  for (const Route& route : routes) candidate_for(route).learned = false;
  // A peer announces its addresses when they change, and when its path to us has failed.
  restart(now);
}

void PathFinder::restart(Time now) {
  if (!has_direct()) start_round(now);
  if (selected_) check(selected_->rtt, now);
}

void PathFinder::check(Duration rtt, Time now) {
  if (!selected_ || checks_ > 0) return;
  selected_->rtt = rtt;
  next_check_ = now;
}

void PathFinder::confirm(Time now) {
  checks_ = 0;
  next_check_ = now + kKeepAlive;
}

std::optional<Route> PathFinder::poll_probe(RateLimit& shared_rate, room::Drops& drops, Time now) {
  if (selected_ && now >= next_check_) {
    if (checks_ < kChecks) {
      next_check_ = now + kFirstInterval + (++checks_ == kChecks ? selected_->rtt * 5 / 4 : Duration());
      return selected_->route;
    }
    fail(now);
  }
  for (Candidate& candidate : candidates_) {
    if (now < candidate.next_probe || !wants_probe(candidate)) continue;
    candidate.probes = std::min<uint8_t>(candidate.probes + 1, kProbesPerRound);
    Duration interval =
        candidate.probes < kProbesPerRound ? kFirstInterval * (1 << (candidate.probes - 1)) : kRetryInterval;
    if (now < candidate.recovering_until) interval = std::min(interval, kRecoveryInterval);
    candidate.next_probe = now + interval;
    candidate.last_probe = now;
    if (probe_rate_.try_spend(kProbeCost, kProbeBurst, now) &&
        shared_rate.try_spend(kSharedProbeCost, kProbeBurst, now))
      return candidate.route;
    drops.add(room::Drop::kProbeRate);
  }
  return std::nullopt;
}

void PathFinder::note_probe(uint64_t id, const Route& route, Time now) {
  if (probes_.size() == kMaxUnansweredProbes) probes_.erase(probes_.begin());
  probes_.push_back({id, route, now});
}

std::optional<PathFinder::Selected> PathFinder::handle_answer(uint64_t id, Time now) {
  const auto probe = std::ranges::find(probes_, id, &Probe::id);
  if (probe == probes_.end() || now > probe->sent + kMaxRtt) return std::nullopt;
  const Selected answered{probe->route, now - probe->sent};
  probes_.erase(probe);
  Candidate& candidate = candidate_for(answered.route);
  candidate.probes = kProbesPerRound;
  candidate.next_probe = now + kRetryInterval;
  candidate.remembered_until = now + kRememberTime;
  if (!selected_ || is_better(answered, *selected_)) selected_ = answered;
  if (selected_->route == answered.route) {
    selected_->rtt = answered.rtt;
    confirm(now);
  } else if (candidate.learned) {
    check(selected_->rtt, now);  // the peer may have moved to the new address
  }
  return answered;
}

Time PathFinder::next_deadline() const {
  Time next = selected_ ? next_check_ : kNever;
  for (const Candidate& candidate : candidates_) {
    if (wants_probe(candidate)) next = std::min(next, candidate.next_probe);
  }
  return next;
}

// Adds the route, as a learned one, if it is new.
PathFinder::Candidate& PathFinder::candidate_for(const Route& route) {
  const auto found = std::ranges::find(candidates_, route, &Candidate::route);
  if (found != candidates_.end()) return *found;
  if (std::ranges::count(candidates_, true, &Candidate::learned) >= static_cast<ptrdiff_t>(kMaxLearned))
    candidates_.erase(std::ranges::find(candidates_, true, &Candidate::learned));
  return candidates_.emplace_back(Candidate{.route = route, .learned = true});
}

// Once there is a direct path, the other direct candidates finish their round. Those that have answered
// before are probed further, because the better of two routes may have been down for a moment.
bool PathFinder::wants_probe(const Candidate& candidate) const {
  if (selected_ && selected_->route == candidate.route) return false;
  if (!has_direct()) return true;
  return candidate.route.kind == PathKind::kDirect &&
         (candidate.probes < kProbesPerRound || candidate.next_probe < candidate.remembered_until);
}

void PathFinder::start_round(Time now) {
  for (Candidate& candidate : candidates_) {
    candidate.probes = 0;
    candidate.next_probe =
        std::min(candidate.next_probe, std::max(now, candidate.last_probe + kFirstInterval));
  }
}

void PathFinder::fail(Time now) {
  Candidate& failed = candidate_for(selected_.value().route);
  failed.recovering_until = now + kRecoveryTime;
  failed.remembered_until = now + kRememberTime;
  selected_.reset();
  checks_ = 0;
  start_round(now);
}

}  // namespace relan::paths
