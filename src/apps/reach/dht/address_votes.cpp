#include "apps/reach/dht/address_votes.h"

namespace relan::dht {
namespace {

constexpr Duration kVoteLifetime = std::chrono::minutes(25);
constexpr Duration kRecountDelay = std::chrono::milliseconds(800);
// One voter may start three recounts at once, and then one a minute.
constexpr Duration kRecountCost = std::chrono::minutes(1);
constexpr Duration kRecountBurst = 2 * kRecountCost;
// A new candidate needs half of the leader's votes or kEnoughVotes, and over kLead more to pass an old one.
constexpr size_t kEnoughVotes = 4;
constexpr size_t kLead = 2;

}  // namespace

bool AddressVotes::add(Ipv4 voter, Endpoint seen_as, Time now) {
  if (!IpEndpoint::of(seen_as).is_public() || !IpEndpoint::of(seen_as).is_unicast()) return false;
  Vote vote{voter, seen_as, now};
  bool starts_recount = false;
  bool is_repeated = false;
  if (const auto old = std::ranges::find(votes_, voter, &Vote::voter); old != votes_.end()) {
    const bool is_another_mapping = observed_.varying == seen_as.address &&
                                    old->seen_as.address == seen_as.address &&
                                    std::ranges::count(votes_, seen_as, &Vote::seen_as) == 0;
    vote.recounts = old->recounts;
    is_repeated = old->seen_as == seen_as;
    if (old->seen_as != seen_as && !is_another_mapping) {
      starts_recount = recount_at_ == kNever && vote.recounts.try_spend(kRecountCost, kRecountBurst, now);
      if (starts_recount) recount_at_ = now + kRecountDelay;
      if (recount_at_ != kNever && abandoned_.size() < kMaxVotes) abandoned_.push_back(old->seen_as.address);
    }
    votes_.erase(old);
  }
  votes_.push_back(vote);
  while (votes_.size() > kMaxVotes || now - votes_[0].time > kVoteLifetime) votes_.erase(votes_.begin());
  if (recount_at_ == kNever && !is_repeated) count(false);
  return starts_recount;
}

void AddressVotes::handle_timeout(Time now) {
  if (now < recount_at_) return;
  // A single voter cannot discard the votes of the others, even if the others are slow to answer.
  const bool has_moved = abandoned_.size() > 1;
  if (has_moved) std::erase_if(votes_, [&](const Vote& vote) { return is_outdated(vote); });
  count(has_moved);
  abandoned_.clear();
  recount_at_ = kNever;
}

bool AddressVotes::is_in_doubt(Ipv4 voter) const {
  const auto vote = std::ranges::find(votes_, voter, &Vote::voter);
  return vote != votes_.end() && is_outdated(*vote);
}

bool AddressVotes::is_outdated(const Vote& vote) const {
  return vote.time < recount_at_ - kRecountDelay && std::ranges::count(abandoned_, vote.seen_as.address) > 0;
}

void AddressVotes::count(bool has_moved) {
  Tally tally;
  size_t most = 0;
  for (const Vote& vote : votes_) most = std::max(most, ++tally[vote.seen_as]);
  const size_t to_enter = has_moved ? 2 : std::clamp<size_t>(most / 2, 2, kEnoughVotes);
  const size_t to_stay = has_moved ? 2 : 1;
  observed_.varying = find_varying(tally, to_enter, most);

  std::multimap<size_t, IpEndpoint, std::greater<>> ranking;
  for (const auto& [endpoint, votes] : tally) {
    const IpEndpoint candidate = IpEndpoint::of(endpoint);
    // The bonus is 2 for the first of two old candidates, 1 for the last, and 0 for a new one.
    const auto bonus =
        static_cast<size_t>(observed_.fixed.end() - std::ranges::find(observed_.fixed, candidate));
    if (votes >= (bonus > 0 ? to_stay : to_enter) && observed_.varying != endpoint.address) {
      ranking.emplace(2 * votes + (2 * kLead + 1) * bonus, candidate);
    }
  }
  observed_.fixed.clear();
  for (const auto& [score, candidate] : ranking) {
    if (observed_.fixed.size() < 2) observed_.fixed.push_back(candidate);
  }
}

std::optional<Ipv4> AddressVotes::find_varying(const Tally& tally, size_t to_enter, size_t most) const {
  struct Spread {
    size_t ports = 0;
    size_t most_on_one_port = 0;
  };
  std::map<Ipv4, Spread> spreads;
  for (const auto& [endpoint, votes] : tally) {
    Spread& spread = spreads[endpoint.address];
    spread = {spread.ports + 1, std::max(spread.most_on_one_port, votes)};
  }
  std::optional<Ipv4> best;
  size_t best_score = 0;
  for (const auto& [address, spread] : spreads) {
    const bool is_old = observed_.varying == address;
    const bool qualifies =
        is_old ? spread.ports > spread.most_on_one_port
               : spread.ports >= 3 && spread.ports >= 2 * spread.most_on_one_port && spread.ports >= to_enter;
    const size_t score = spread.ports + (is_old ? kLead : 0);
    // The peer will guess thousands of ports at this address, so a few voters must not outvote many.
    if (!qualifies || 3 * spread.ports < most || score <= best_score) continue;
    best = address;
    best_score = score;
  }
  return best;
}

}  // namespace relan::dht
