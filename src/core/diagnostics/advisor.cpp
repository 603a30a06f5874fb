#include "core/diagnostics/advisor.h"

#include <algorithm>

#include "core/bytes/checksum.h"
#include "core/lan/addresses.h"

namespace relan::diagnostics {
namespace {

using lan::Kind;
using Protocol = PacketInfo::Protocol;

// NetBIOS, UPnP, mDNS and LLMNR, which system libraries send without the game's involvement.
bool is_system_discovery(uint16_t port) {
  return port == 137 || port == 138 || port == 1900 || port == 5353 || port == 5355;
}

template <typename Value>
void remember(std::set<Value>& values, const Value& value) {
  if (values.size() < Advisor::kMaxRemembered) values.insert(value);
}

}  // namespace

void Advisor::observe(const PacketInfo& packet, bool has_peers, Time now) {
  if (packet.is_stream()) return observe_stream(packet);
  if (found_peer_ || packet.protocol == Protocol::kEcho) return;
  const bool to_group = lan::is_group(packet.to.address);
  if (!packet.outbound) {
    // A peer that broadcasts the same query as we do is also searching, not answering.
    found_peer_ = !to_group || (source_ports_.contains(packet.to.port) && fnv1a(packet.data) != query_hash_);
  } else if (to_group && !is_system_discovery(packet.to.port)) {
    // A game that started broadcasting in an empty room is probably a server announcing itself.
    first_search_ = std::min(first_search_, now);
    if (destination_ports_.empty() ? has_peers : search_due_ != kNever)
      search_due_ = std::min(now + kSearchTimeout, first_search_ + kMaxSearchTime);
    query_hash_ = fnv1a(packet.data);
    is_ipx_search_ = packet.protocol == Protocol::kIpx;
    remember(destination_ports_, packet.to.port);
    remember(source_ports_, packet.from.port);
  } else if (!to_group) {
    search_due_ = kNever;  // a unicast means that the game has found a peer
  }
}

void Advisor::observe_stream(const PacketInfo& packet) {
  has_connected_ = has_connected_ || packet.kind == Kind::kSynAck;
  found_peer_ = found_peer_ || has_connected_;
  if (packet.kind == Kind::kData) return;
  if (packet.outbound && packet.kind == Kind::kSyn) {
    search_due_ = kNever;
    return remember(connecting_, {packet.to, packet.from.port});
  }
  const bool was_waiting = connecting_.erase(packet.outbound ? std::pair(packet.to, packet.from.port)
                                                             : std::pair(packet.from, packet.to.port)) > 0;
  if (!was_waiting || packet.outbound || packet.kind != Kind::kRst || has_connected_ ||
      refusals_ >= kMaxRefusals)
    return;
  if (add({Hint::Kind::kConnectionRefused, packet.from, packet.protocol != Protocol::kTcp})) ++refusals_;
}

void Advisor::observe_external(Endpoint to, bool is_tcp, Time now) {
  if (!outside_) outside_ = to;
  if (is_tcp) outside_due_ = std::min(outside_due_, now + kOutsideTimeout);
}

void Advisor::check_relay(const RoundTrips& relay) {
  if (relay.count() < kMinProbes) return;
  const Duration typical = relay.median().value_or(Duration());
  const Duration jitter = relay.jitter().value_or(Duration());
  if (typical < kHighRtt &&
      (jitter < kHighJitter || relay.count() < RoundTrips::kKept || typical < kHighJitter / 2))
    return;
  add({.kind = Hint::Kind::kSlowRelayLink, .rtt = typical, .jitter = jitter});
}

void Advisor::check_loss(Ipv4 address, const RoundTrips& member, size_t loss_bursts) {
  if (member.count() < kMinProbes || std::min(member.lost(), loss_bursts) < kMinLost) return;
  add({.kind = Hint::Kind::kPeerLoss,
       .endpoint = {address},
       .lost = member.lost(),
       .probes = member.count()});
}

void Advisor::check_direct_peer(Ipv4 address, const RoundTrips& member) {
  const Duration typical = member.median().value_or(Duration());
  if (member.count() < kMinProbes || typical < kHighRtt) return;
  add({.kind = Hint::Kind::kSlowDirectPath, .endpoint = {address}, .rtt = typical});
}

void Advisor::check_relayed_peer(Ipv4 address, const RoundTrips& member, const RoundTrips& relay) {
  if (std::min(member.count(), relay.count()) < kMinProbes || !member.median() || !relay.median()) return;
  const Duration peer_rtt = *member.median() - *relay.median();
  // Allow for the jitter of our own link, which would otherwise be blamed on the peer.
  if (peer_rtt < kHighRtt + 2 * relay.jitter().value_or(Duration())) return;
  add({.kind = Hint::Kind::kSlowPeerLink, .endpoint = {address}, .rtt = peer_rtt});
}

void Advisor::handle_timeout(Time now) {
  if (now < next_deadline()) return;
  const bool search_expired = now >= search_due_;
  (search_expired ? search_due_ : outside_due_) = kNever;
  if (search_expired) return add_search_hint(/*has_peers=*/true);
  add({Hint::Kind::kInternetAttempt, outside_.value()});
}

// Skips the search hint if the game exited too quickly for any peer to answer.
void Advisor::finish(bool has_peers, Time now) {
  if (found_peer_) return;
  if (!destination_ports_.empty() && now - first_search_ >= std::chrono::seconds(1))
    add_search_hint(has_peers);
  if (outside_) add({Hint::Kind::kInternetAttempt, *outside_});
}

void Advisor::add_search_hint(bool has_peers) {
  add({.kind = Hint::Kind::kSearchUnanswered,
       .ipx = is_ipx_search_,
       .room_is_empty = !has_peers,
       .ports = destination_ports_});
}

bool Advisor::add(const Hint& hint) {
  const auto is_repeat = [&](const Hint& previous) {
    return previous.kind == hint.kind && previous.endpoint == hint.endpoint &&
           (previous.ipx == hint.ipx || hint.kind == Hint::Kind::kSearchUnanswered);
  };
  if (hints_.size() >= kMaxHints || std::ranges::any_of(hints_, is_repeat)) return false;
  hints_.push_back(hint);
  on_hint_(hint);
  return true;
}

}  // namespace relan::diagnostics
