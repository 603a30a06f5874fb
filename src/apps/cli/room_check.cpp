#include "apps/cli/room_check.h"

#include "apps/cli/finding.h"
#include "apps/cli/path_text.h"
#include "apps/launcher/common/options.h"
#include "platform/os/socket.h"
#include "platform/os/stop_requests.h"

namespace relan::cli {
namespace {

using diagnostics::RoundTrips;
using diagnostics::to_text;
using paths::NatKind;
using paths::PathKind;
using paths::RelayUdp;
using RoomState = transport::Transport::State;

constexpr Duration kProbeSpacing = std::chrono::milliseconds(50);
constexpr Duration kSpacingPerMember = std::chrono::milliseconds(2);  // at most 500 probes a second in all
constexpr Duration kPingTimeout = std::chrono::seconds(5);
constexpr Duration kMaxProbingTime = std::chrono::seconds(3);
constexpr Duration kAnswerTimeout = std::chrono::seconds(2);  // from the last probe of a member
// How long the relay's UDP port is tried. Paths that can be found at all are found within this time too.
constexpr Duration kBindRound =
    paths::RelayBinding::kFirstInterval * ((1 << paths::RelayBinding::kBindsPerRound) - 1);

bool is_symmetric(NatKind kind) { return kind == NatKind::kSymmetric || kind == NatKind::kLikelySymmetric; }

}  // namespace

void RoomCheck::wait_for_join() {
  while (transport_.state() == RoomState::kJoining) step(kNever);
  joined_ = loop_.now();
}

bool RoomCheck::run() {
  ping_relay();
  wait_for_paths();
  probe_members();
  node_.leave(loop_.now());
  node_.flush(loop_.now());
  while (!node_.has_ended()) step(kNever);

  if (transport_.is_keyed()) report_network();
  const bool passed = report_round_trip();
  for (const Member& member : members_) report_member(member);
  if (members_.empty())
    print_finding(Verdict::kNote, "members", "nobody else is in the room, so no path was tried");
  return passed;
}

void RoomCheck::step(Time deadline) {
  loop_.wait(std::min(deadline, node_.next_deadline()));
  if (os::StopRequests::take()) {
    transport_.abandon();
    throw launcher::Interrupted{SIGINT};
  }
  const Time now = loop_.now();
  while (const auto event = node_.poll_event(now)) {
    if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event))
      node_.stack().streams().close(incoming->id, now);
  }
  if (monitor_) monitor_->run(now);
  node_.flush(now);
}

bool RoomCheck::can_wait_until(Time end) const {
  return loop_.now() < end && transport_.state() == RoomState::kInRoom;
}

void RoomCheck::ping_relay() {
  for (Time next; relay_trips_.count() < RoundTrips::kKept && can_wait_until(joined_ + kPingTimeout);) {
    if (loop_.now() >= next) {
      next = loop_.now() + kProbeSpacing;
      transport_.ping_relay();
      transport_.flush(loop_.now());
    }
    step(next);
    if (const auto sample = transport_.take_relay_rtt()) relay_trips_.add(sample);
  }
}

void RoomCheck::wait_for_paths() {
  const PathKind best = no_direct_ ? PathKind::kRelayUdp : PathKind::kDirect;
  const auto can_improve = [&](const auto& entry) {
    return transport_.is_keyed() && !entry.second.away &&
           transport_.path_to(entry.first, loop_.now()).route.kind != best;
  };
  const Time end = joined_ + kBindRound + 4 * kProbeSpacing;
  while (can_wait_until(end) && (!node_.is_ready() || transport_.nat().relay_udp == RelayUdp::kPending ||
                                 std::ranges::any_of(node_.stack().directory().entries(), can_improve)))
    step(end);
}

void RoomCheck::probe_members() {
  const auto& entries = node_.stack().directory().entries();
  diagnostics::Monitor& monitor = monitor_.emplace(node_, [](const diagnostics::Hint&) {}, nullptr);
  const Duration spacing = std::max(kProbeSpacing, kSpacingPerMember * std::ssize(entries));
  const Time end = loop_.now() + kMaxProbingTime;
  for (size_t round = 0; round < RoundTrips::kKept && !entries.empty() && can_wait_until(end); ++round) {
    monitor.probe_everyone(/*spacing=*/{}, loop_.now());
    node_.flush(loop_.now());
    for (const Time next = loop_.now() + spacing; can_wait_until(next);) step(next);
  }
  for (const Time last = loop_.now() + kAnswerTimeout; monitor.awaits_answers() && can_wait_until(last);)
    step(last);
  monitor.expire_probes(kNever);

  nat_ = transport_.nat();
  const lan::ShownNames names(node_.stack().directory());
  for (const auto& [index, entry] : entries) {
    const Ipv4 address = lan::address_of(index);
    const auto measured = monitor.members().find(address);
    members_.push_back(
        {entry.name.empty() ? to_string(address) : names.peers.at(index) + " (" + to_string(address) + ")",
         entry.away, transport_.path_to(index, loop_.now()),
         measured == monitor.members().end() ? RoundTrips() : measured->second.round_trips});
  }
  monitor_.reset();
}

void RoomCheck::report_network() const {
  if (nat_.relay_udp == RelayUdp::kAnswers) {
    print_finding(Verdict::kOk, "UDP", "the relay's UDP port answers");
  } else if (nat_.relay_udp == RelayUdp::kSilent) {
    print_finding(
        Verdict::kNote, "UDP",
        "the relay's UDP port does not answer, so relayed traffic uses TCP, where lost packets cause "
        "lag. Allow UDP on your network, or ask the relay's owner to open or forward the port for UDP too");
  } else {
    print_finding(
        Verdict::kNote, "UDP",
        "the relay offers no UDP port, or you reach the relay through a proxy. Relayed traffic uses "
        "TCP, where lost packets cause lag. Choose another relay if games lag");
  }
  if (!reports_nat_) return;
  const auto& address = nat_.public_address;
  if (address) print_finding(Verdict::kOk, "public address", os::SocketAddress(*address).to_string());
  const bool is_open = nat_.kind == NatKind::kNone || nat_.kind == NatKind::kCone;
  print_finding(is_open ? Verdict::kOk : Verdict::kNote, "NAT",
                nat_text(nat_.kind == NatKind::kNoUdp ? NatKind::kUnknown : nat_.kind));
}

bool RoomCheck::report_round_trip() const {
  if (relay_trips_.count() < 2) {
    print_finding(Verdict::kFailed, "round trip",
                  "the relay answered " + std::to_string(relay_trips_.count()) +
                      " pings in 5 s. Try another network or relay.");
    return false;
  }
  const bool all_direct = !members_.empty() && std::ranges::all_of(members_, [](const Member& member) {
    return member.path.route.kind == PathKind::kDirect;
  });
  const auto report = [&](std::string_view stage, Duration time, Duration limit, const char* advice) {
    const std::string text = to_text(time) + " to the relay";
    if (time < limit) {
      print_finding(Verdict::kOk, stage, text);
    } else if (all_direct) {
      print_finding(Verdict::kNote, stage,
                    text + ". Every member has a direct path, so only games that use TCP will feel that.");
    } else {
      print_finding(Verdict::kFailed, stage, text + advice);
    }
    return time < limit || all_direct;
  };
  const bool is_fast = report("round trip", relay_trips_.median().value(), diagnostics::kHighRtt,
                              ", which action games will feel. Choose a nearer relay.");
  const bool is_steady = report("jitter", relay_trips_.jitter().value(), diagnostics::kHighJitter,
                                ", which makes games stutter. Use a network cable, and pause downloads.");
  return is_fast && is_steady;
}

// A member's trouble is never a failure, because we can still join and play.
void RoomCheck::report_member(const Member& member) const {
  const bool is_direct = member.path.route.kind == PathKind::kDirect;
  if (member.away && !is_direct)
    return print_finding(Verdict::kNote, "member",
                         member.label + " is away: that player's link to the relay is down.");
  const auto typical = member.trips.median();
  std::string text = member.label + ": " + std::string(path_text(member.path.route));
  if (typical) text += ", round trip " + to_text(*typical);
  if (member.trips.count() > 0)
    text += ", " + std::to_string(member.trips.lost()) + " of " + std::to_string(member.trips.count()) +
            " probes lost";
  if (member.path.loss) text += ", path loss " + percent_text(*member.path.loss);

  std::string advice;
  if (member.trips.count() == 0) {
    advice = " That player's program answers no probes.";
  } else if (!typical) {
    advice = " Ask that player whether relan is still running.";
  } else if (*typical >= diagnostics::kHighRtt || member.trips.lost() >= diagnostics::Advisor::kMinLost) {
    advice = " Action games will feel that. Both of you can use a network cable, and pause downloads.";
  }
  if (!is_direct) advice.append(" ").append(why_relayed(member.path.route.kind));
  print_finding(advice.empty() ? Verdict::kOk : Verdict::kNote, "member",
                advice.empty() ? text : text + "." + advice);
}

std::string_view RoomCheck::why_relayed(PathKind path) const {
  if (!transport_.is_keyed())
    return "A plain room has no direct paths. 'relan host' makes a room that has them.";
  if (no_direct_) return "You gave --no-direct, or RELAN_NO_DIRECT is set. Remove it to try a direct path.";
  if (nat_.relay_udp != RelayUdp::kAnswers)
    return "Without the relay's UDP port, relan cannot tell that player your public address. See the note on "
           "UDP.";
  if (path == PathKind::kRelayTcp) {
    return "That player's network blocks UDP, or that player uses a browser, --delay, --jitter or --loss. "
           "Ask "
           "them to run 'relan doctor'.";
  }
  if (is_symmetric(nat_.kind))
    return "Your router's NAT prevents a direct path. IPv6 on both sides, or another network, may allow one.";
  return "That player uses --no-direct, or a symmetric NAT or a firewall prevents a direct path. Ask them to "
         "run "
         "'relan doctor'.";
}

}  // namespace relan::cli
