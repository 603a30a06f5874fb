#include "core/diagnostics/advisor.h"

#include <algorithm>

#include "core/bytes/checksum.h"
#include "core/lan/addresses.h"

namespace relan::diagnostics {
namespace {

using lan::Kind;
using Protocol = PacketInfo::Protocol;

// NetBIOS, UPnP, mDNS and LLMNR, which libraries speak by themselves.
bool is_chatter(uint16_t port) {
  return port == 137 || port == 138 || port == 1900 || port == 5353 || port == 5355;
}

template <typename Value>
void remember(std::set<Value>& values, const Value& value) {
  if (values.size() < Advisor::kMaxRemembered) values.insert(value);
}

}  // namespace

void Advisor::see(const PacketInfo& seen, bool has_company, Time now) {
  if (seen.is_stream()) return see_stream(seen);
  if (has_met_ || seen.protocol == Protocol::kEcho) return;
  const bool to_group = lan::is_group(seen.to.address);
  if (!seen.is_ours) {
    // Another's copy of our own query is no answer.
    has_met_ = !to_group || (search_ports_.contains(seen.to.port) && fnv1a(seen.data) != query_hash_);
  } else if (to_group && !is_chatter(seen.to.port)) {
    // A game that began in an empty room is most likely a host that announces itself.
    first_search_ = std::min(first_search_, now);
    if (searched_.empty() ? has_company : search_due_ != kNever)
      search_due_ = std::min(now + kSearchPatience, first_search_ + kLongSearch);
    query_hash_ = fnv1a(seen.data);
    is_ipx_search_ = seen.protocol == Protocol::kIpx;
    remember(searched_, seen.to.port);
    remember(search_ports_, seen.from.port);
  } else if (!to_group) {
    search_due_ = kNever;  // it has learnt of someone
  }
}

void Advisor::see_stream(const PacketInfo& seen) {
  has_connected_ = has_connected_ || seen.kind == Kind::kSynAck;
  has_met_ = has_met_ || has_connected_;
  if (seen.kind == Kind::kData) return;
  if (seen.is_ours && seen.kind == Kind::kSyn) {
    search_due_ = kNever;
    return remember(connecting_, {seen.to, seen.from.port});
  }
  const bool was_waiting = connecting_.erase(seen.is_ours ? std::pair(seen.to, seen.from.port)
                                                          : std::pair(seen.from, seen.to.port)) > 0;
  if (!was_waiting || seen.is_ours || seen.kind != Kind::kRst || has_connected_ || refusals_ >= kMaxRefusals)
    return;
  if (add({Hint::Kind::kConnectionRefused, seen.from, seen.protocol != Protocol::kTcp})) ++refusals_;
}

void Advisor::see_outside(Endpoint to, bool is_tcp, Time now) {
  if (!outside_) outside_ = to;
  if (is_tcp) outside_due_ = std::min(outside_due_, now + kOutsidePatience);
}

void Advisor::judge_relay(const RoundTrips& relay) {
  if (relay.count() < kLeastProbes) return;
  const Duration typical = relay.median().value_or(Duration());
  const Duration jitter = relay.jitter().value_or(Duration());
  if (typical < kSlow && (jitter < kUneven || relay.count() < RoundTrips::kKept || typical < kUneven / 2))
    return;
  add({.kind = Hint::Kind::kSlowRelayLink, .rtt = typical, .jitter = jitter});
}

void Advisor::judge_member(Ipv4 address, const RoundTrips& member, size_t spells, const RoundTrips& relay) {
  if (member.count() < kLeastProbes) return;
  if (std::min(member.lost(), spells) >= kLeastLost)
    add({.kind = Hint::Kind::kPeerLoss,
         .endpoint = {address},
         .lost = member.lost(),
         .probes = member.count()});
  if (relay.count() < kLeastProbes || !member.median() || !relay.median()) return;
  const Duration theirs = *member.median() - *relay.median();
  // An uneven link of our own would pass for theirs.
  if (theirs < kSlow + 2 * relay.jitter().value_or(Duration())) return;
  add({.kind = Hint::Kind::kSlowPeerLink, .endpoint = {address}, .rtt = theirs});
}

void Advisor::handle_timeout(Time now) {
  if (now < next_deadline()) return;
  const bool is_of_search = now >= search_due_;
  (is_of_search ? search_due_ : outside_due_) = kNever;
  if (is_of_search) return add_search_hint(true);
  add({Hint::Kind::kInternetAttempt, outside_.value()});
}

// A game that has ended at once gave nobody the time to answer.
void Advisor::finish(bool has_company, Time now) {
  if (has_met_) return;
  if (!searched_.empty() && now - first_search_ >= std::chrono::seconds(1)) add_search_hint(has_company);
  if (outside_) add({Hint::Kind::kInternetAttempt, *outside_});
}

void Advisor::add_search_hint(bool has_company) {
  add({.kind = Hint::Kind::kSearchUnanswered,
       .ipx = is_ipx_search_,
       .room_is_empty = !has_company,
       .ports = searched_});
}

bool Advisor::add(const Hint& hint) {
  const auto is_repeat = [&](const Hint& earlier) {
    return earlier.kind == hint.kind && earlier.endpoint == hint.endpoint &&
           (earlier.ipx == hint.ipx || hint.kind == Hint::Kind::kSearchUnanswered);
  };
  if (hints_.size() >= kMaxHints || std::ranges::any_of(hints_, is_repeat)) return false;
  hints_.push_back(hint);
  on_hint_(hint);
  return true;
}

}  // namespace relan::diagnostics
