#include "core/diagnostics/advisor.h"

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
  const std::string what = to_string(seen.from.address) + " refused " +
                           (seen.protocol == Protocol::kTcp ? "TCP " : "SPX ") +
                           std::to_string(seen.from.port);
  refusals_ += subjects_.contains(what) ? 0U : 1U;
  hint(what,
       what + ". Nothing listens there: see that it is the host, and that its game is waiting for players.");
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
  hint("relay", "the link to the relay is the slow part: a round trip takes " + to_text(typical) +
                    ", give or take " + to_text(jitter) +
                    ". Use a cable, pause downloads, or choose a nearer relay.");
}

void Advisor::judge_member(Ipv4 address, const RoundTrips& member, size_t spells, const RoundTrips& relay) {
  if (member.count() < kLeastProbes) return;
  const std::string who = to_string(address);
  if (std::min(member.lost(), spells) >= kLeastLost) {
    hint(who + " loss", "datagrams are lost between here and " + who + ": " + std::to_string(member.lost()) +
                            " of the last " + std::to_string(member.count()) +
                            " probes. One of the two links is full, or is run with --loss.");
  }
  if (relay.count() < kLeastProbes || !member.median() || !relay.median()) return;
  const Duration theirs = *member.median() - *relay.median();
  // An uneven link of our own would pass for theirs.
  if (theirs < kSlow + 2 * relay.jitter().value_or(Duration())) return;
  hint(who + " delay", "the slow part is between the relay and " + who + ", about " + to_text(theirs) +
                           " there and back. That player can use a cable, or pause downloads.");
}

void Advisor::handle_timeout(Time now) {
  if (now < next_deadline()) return;
  const bool is_of_search = now >= search_due_;
  (is_of_search ? search_due_ : outside_due_) = kNever;
  is_of_search ? tell_of_search(true) : tell_of_outside();
}

// A game that has ended at once gave nobody the time to answer.
void Advisor::finish(bool has_company, Time now) {
  if (has_met_) return;
  if (!searched_.empty() && now - first_search_ >= std::chrono::seconds(1)) tell_of_search(has_company);
  if (outside_) tell_of_outside();
}

void Advisor::tell_of_search(bool has_company) {
  std::string ports = is_ipx_search_ ? "IPX " : "UDP ";
  ports += std::to_string(*searched_.begin());
  if (searched_.size() > 1)
    ports += (searched_.size() == 2 ? " and " : " to ") + std::to_string(*searched_.rbegin());
  hint("search",
       "the game searched on " + ports + " and nobody in the room listens there" +
           (has_company ? ", or whoever does will not answer. Start the host's game first, in the same "
                          "version, and search again."
                        : ". Nobody else is in the room: check that you all have the same invite."));
}

void Advisor::tell_of_outside() {
  constexpr uint16_t kDns = 53;
  hint("outside",
       "the game tried to reach the internet; add --internet if it needs that. It first " +
           (outside_->port == kDns ? "looked up a name." : "called " + to_string(*outside_) + "."));
}

void Advisor::hint(const std::string& subject, const std::string& text) {
  if (hints_.size() >= kMaxHints || !subjects_.insert(subject).second) return;
  hints_.push_back(text);
  say_("hint: " + text);
}

}  // namespace relan::diagnostics
