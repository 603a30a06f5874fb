#include "core/diagnostics/advisor.h"

#include <algorithm>
#include <utility>

#include "core/bytes/checksum.h"
#include "core/diagnostics/dns_query.h"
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
  if (game_.needs_no_help || packet.protocol == Protocol::kEcho) return;
  const bool to_group = lan::is_group(packet.to.address);
  if (!packet.outbound) {
    game_.needs_no_help = !to_group || is_answer(packet);
  } else if (!to_group) {
    game_.search_due = kNever;  // a unicast means that the game has found a peer
  } else if (!is_system_discovery(packet.to.port)) {
    observe_search(packet, has_peers, now);
  }
}

// A peer that sends the same query as we do is also searching. Some servers answer to the game's multicast
// group, on another port.
bool Advisor::is_answer(const PacketInfo& to_group) const {
  if (fnv1a(to_group.data) == game_.query_hash) return false;
  return game_.source_ports.contains(to_group.to.port) ||
         (to_group.to.address == game_.multicast_group &&
          !game_.destination_ports.contains(to_group.to.port));
}

void Advisor::observe_search(const PacketInfo& packet, bool has_peers, Time now) {
  if (game_.first_search == kNever) {
    // Whoever made the room has its first address, and usually hosts the game too.
    game_.is_probably_host = !has_peers || packet.from.address == lan::address_of(0);
    game_.first_search = now;
    game_.search_due = now + kSearchTimeout;
  } else if (!game_.is_probably_host && game_.search_due != kNever) {
    game_.search_due = std::min(now + kSearchTimeout, game_.first_search + kMaxSearchTime);
  }
  game_.query_hash = fnv1a(packet.data);
  if (packet.to.address.is_multicast()) game_.multicast_group = packet.to.address;
  game_.is_ipx_search = packet.protocol == Protocol::kIpx;
  remember(game_.destination_ports, packet.to.port);
  remember(game_.source_ports, packet.from.port);
}

void Advisor::observe_stream(const PacketInfo& packet) {
  if (packet.kind == Kind::kSynAck) game_.has_connected = game_.needs_no_help = true;
  if (packet.kind == Kind::kData) return;
  if (packet.outbound && packet.kind == Kind::kSyn) {
    game_.search_due = kNever;
    return remember(game_.connecting, {packet.to, packet.from.port});
  }
  const bool was_waiting =
      game_.connecting.erase(packet.outbound ? std::pair(packet.to, packet.from.port)
                                             : std::pair(packet.from, packet.to.port)) > 0;
  if (!was_waiting || packet.outbound || packet.kind != Kind::kRst || game_.has_connected ||
      game_.refusals >= kMaxRefusals)
    return;
  if (add({Hint::Kind::kConnectionRefused, packet.from, packet.protocol != Protocol::kTcp})) ++game_.refusals;
}

void Advisor::observe_external(Endpoint to, ByteView datagram) {
  if (game_.internet_attempt) return;
  const bool is_lookup = to.port == kDnsPort;
  const auto name = is_lookup ? internet_name_in(datagram) : std::nullopt;
  if (is_lookup && !name) return;
  game_.internet_attempt = {.kind = Hint::Kind::kInternetAttempt, .endpoint = to, .name = name.value_or("")};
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
  const BoundPorts bound = list_ports_ ? list_ports_() : BoundPorts();
  // The socket that sent the search does not count, because many clients search from the game's own port.
  game_.needs_no_help = std::ranges::any_of(bound.udp, [&](uint16_t port) {
    return game_.destination_ports.contains(port) && !game_.source_ports.contains(port);
  });
  game_.is_probably_host = game_.is_probably_host || bound.has_tcp_listener;
  // A host may still be in the menus, so look at the ports again later.
  game_.search_due = game_.is_probably_host ? now + kSearchTimeout : kNever;
  if (!game_.needs_no_help && !game_.is_probably_host) add_search_hint(/*has_peers=*/true);
}

// Skips the search hint if the game exited too quickly for any peer to answer.
void Advisor::finish(bool has_peers, Time now) {
  if (!game_.needs_no_help) {
    if (game_.first_search <= now - std::chrono::seconds(1)) add_search_hint(has_peers);
    if (game_.internet_attempt) add(*game_.internet_attempt);
  }
  game_ = {};
}

void Advisor::add_search_hint(bool has_peers) {
  if (std::exchange(game_.has_search_hint, true)) return;
  add({.kind = Hint::Kind::kSearchUnanswered,
       .ipx = game_.is_ipx_search,
       .room_is_empty = !has_peers,
       .ports = game_.destination_ports});
}

bool Advisor::add(const Hint& hint) {
  const auto is_repeat = [&](const Hint& previous) {
    return previous.kind == hint.kind && previous.endpoint == hint.endpoint && previous.ipx == hint.ipx &&
           previous.ports == hint.ports && previous.name == hint.name;
  };
  if (hints_.size() >= kMaxHints || std::ranges::any_of(hints_, is_repeat)) return false;
  hints_.push_back(hint);
  on_hint_(hint);
  return true;
}

}  // namespace relan::diagnostics
