// Infers our public address from what the nodes report (BEP 42), although some of the nodes lie.
#pragma once

#include <map>
#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/rate_limit.h"

namespace relan::dht {

// Our public address, as the nodes report it (BEP 42). Nodes can lie, so there may be several candidates.
struct Observed {
  // Endpoints on which at least two nodes agree, most votes first, two at most. Empty behind a symmetric NAT.
  std::vector<IpEndpoint> fixed;
  // An address that at least three nodes report, each with another port: the sign of a symmetric NAT.
  std::optional<Ipv4> varying;

  [[nodiscard]] bool empty() const { return fixed.empty() && !varying; }
  friend bool operator==(const Observed&, const Observed&) = default;
};

class AddressVotes {
 public:
  static constexpr size_t kMaxVotes = 32;

  // Returns true if the voter has changed its vote, and the caller should ask the other nodes at once.
  // observed() then stays as it is until the recount, so that one change of address is one change of result.
  bool add(Ipv4 voter, Endpoint seen_as, Time now);
  void handle_timeout(Time now);
  // Whether the recount will discard the vote of this voter, unless the voter votes again.
  [[nodiscard]] bool is_in_doubt(Ipv4 voter) const;

  [[nodiscard]] Time next_deadline() const { return recount_at_; }
  [[nodiscard]] const Observed& observed() const { return observed_; }

 private:
  struct Vote {
    Ipv4 voter;
    Endpoint seen_as;
    Time time;
    RateLimit recounts;  // that this voter may start
  };
  using Tally = std::map<Endpoint, size_t>;

  [[nodiscard]] bool is_outdated(const Vote& vote) const;
  void count(bool has_moved);
  [[nodiscard]] std::optional<Ipv4> find_varying(const Tally& tally, size_t to_enter, size_t most) const;

  std::vector<Vote> votes_;  // the oldest first
  Observed observed_;
  Time recount_at_ = kNever;
  std::vector<Ipv4> abandoned_;  // addresses that voters have left since the last count; kMaxVotes at most
};

}  // namespace relan::dht
