#include "support/match_peer.h"

#include <algorithm>

#include "core/room/payloads.h"

namespace relan::test {
namespace {

using netcode::Match;

std::string compare(const std::list<MatchPeer>& peers, MatchStats& stats) {
  const MatchPeer* first = nullptr;
  for (const MatchPeer& peer : peers) {
    const Match& match = peer.match;
    if (!match.failure().empty()) return match.failure();
    if (match.desync_detector().desync()) return "a desync was reported";
    if (match.state() != Match::State::kRunning) continue;
    if (first == nullptr) first = &peer;
    if (match.log() != first->match.log()) return "the logs differ";
    if (peer.state != first->state) return "the states differ";
  }
  if (first == nullptr) return {};
  stats.frames += first->match.next_frame();
  stats.late_joins += static_cast<size_t>(
      std::ranges::count_if(first->match.log().spans, [](const auto& span) { return span.start > 0; }));
  const auto is_lost = [](const MatchPeer& peer) { return peer.match.state() == Match::State::kJoining; };
  return std::ranges::any_of(peers, is_lost) ? "one never found the match" : "";
}

std::string conclude(Bus& bus, std::list<MatchPeer>& peers, MatchStats& stats) {
  // Let pending joins finish. Then every peer runs its remaining frames without giving further input.
  const auto furthest = [&] {
    return peers.empty() ? 0 : std::ranges::max_element(peers, {}, [](const auto& peer) {
                                 return peer.match.next_frame();
                               })->match.next_frame();
  };
  for (int round = 0; round < 12; ++round) {
    bus.now += std::chrono::seconds(1);
    bus.settle();
    for (MatchPeer& peer : peers) peer.tick(SIZE_MAX);
  }
  bus.settle();
  for (MatchPeer& peer : peers) {
    for (netcode::InputFrame frame; peer.match.ready() > 0;
         peer.match.give_hash(peer.state = advance(peer.state, frame)))
      peer.match.take_frame(frame);
  }
  const uint32_t before = furthest();
  std::string problem = compare(peers, stats);
  for (int round = 0; round < 2; ++round, bus.settle()) {
    for (MatchPeer& peer : peers) peer.tick(SIZE_MAX);
  }
  const bool stuck = std::ranges::any_of(peers, [&](const MatchPeer& peer) {
    return peer.match.state() == Match::State::kRunning && peer.match.next_frame() == before;
  });
  return problem.empty() && stuck ? "the match stands still" : problem;
}

// Runs a peer for one step of a freeze schedule. A game that thaws acts before it has read its messages.
void run_unless_stopped(Bus& bus, MatchPeer& peer, MatchStats& stats) {
  if (bus.now < peer.frozen_until) return;
  const bool is_cut = bus.now < peer.cut_until;
  // A link is reported down only after a second of silence.
  if (!is_cut || bus.now >= peer.frozen_until + std::chrono::seconds(1))
    peer.match.handle_presence(peer.member.index, is_cut);
  if (!is_cut && std::exchange(peer.was_stopped, false)) ++stats.thaws;
  peer.member.pull(is_cut || bus.random.one_in(4) ? 0 : SIZE_MAX);
  peer.tick(SIZE_MAX);
  if (!is_cut && !bus.random.one_in(4)) peer.member.push();
}

}  // namespace

MatchPeer::MatchPeer(Bus& bus, const netcode::Lockstep::Options& options)
    : member(bus.add(room::payload::kLockstep)), match(member, options) {
  bus.attach(member, match);
}

void MatchPeer::tick(size_t most) {
  while (const auto frame = match.wanted_input())
    match.give_input(std::array<uint32_t, 4>{*frame / 5 * 31 + match.own_slot().value(), 2, 3, 4});
  for (netcode::InputFrame frame; most > 0 && match.ready() > 0; --most) {
    match.take_frame(frame);
    state = advance(state, frame) ^ (frame.number == faulty_frame ? 1 : 0);
    match.give_hash(state);
  }
}

uint32_t advance(uint32_t state, const netcode::InputFrame& frame) {
  const auto mix = [&](uint32_t value) { state = (state ^ value) * 0x01000193; };
  for (const uint32_t value : {frame.number, frame.present, frame.joined, frame.left}) mix(value);
  for (const auto& words : frame.inputs) mix(words[0] + words[1]);
  return state;
}

std::string run_match_schedule(uint64_t seed, MatchStats& stats) {
  Bus bus(seed, seed % 4 == 0);
  Random& random = bus.random;
  const size_t most = random.between(2, 18);
  const size_t death_rate = random.between(30, 300);
  const netcode::Settings settings{.words = 2,
                                   .max_players = static_cast<uint8_t>(random.between(2, 16)),
                                   .start_with = 2,
                                   .delay = random.byte(4),
                                   .hash_interval = 5};
  std::list<MatchPeer> peers;
  for (size_t step = 0; step < 100 * most; ++step) {
    bus.now += std::chrono::milliseconds(random.below(8));
    if (peers.empty() || (peers.size() < most && random.one_in(10)))
      peers.emplace_back(bus, netcode::Lockstep::Options{settings, "x", random.one_in(6)});
    const auto peer = std::next(peers.begin(), static_cast<std::ptrdiff_t>(random.below(peers.size())));
    if (random.one_in(death_rate) || peer->match.state() == Match::State::kEnded) {
      peer->member.push(random.below(4));
      bus.remove(peer->member);
      peers.erase(peer);
      continue;
    }
    if (!random.one_in(4)) peer->member.pull(random.one_in(3) ? random.below(6) : SIZE_MAX);
    peer->tick(random.below(8));
    if (!random.one_in(4)) peer->member.push(random.one_in(3) ? random.below(4) : SIZE_MAX);
  }
  return conclude(bus, peers, stats);
}

namespace {

void freeze_or_cut(Bus& bus, MatchPeer& peer) {
  Random& random = bus.random;
  const Time until =
      bus.now + std::chrono::milliseconds(random.between(1500, random.one_in(4) ? 12000 : 6000));
  peer.was_stopped = peer.had_stopped = true;
  peer.frozen_until = bus.now;
  (random.one_in(3) ? peer.cut_until : peer.frozen_until) = until;
}

}  // namespace

std::string run_freeze_schedule(uint64_t seed, MatchStats& stats) {
  using std::chrono::milliseconds;
  Bus bus(seed);
  Random& random = bus.random;
  const size_t most = random.between(2, 6);
  const netcode::Settings settings{.max_players = static_cast<uint8_t>(random.between(2, 5)),
                                   .start_with = 2,
                                   .delay = random.byte(4),
                                   .hash_interval = 5};
  constexpr size_t kSteps = 600;
  constexpr size_t kCalmSteps = 200;  // at the end, in which nobody new stops
  std::list<MatchPeer> peers;
  for (size_t step = 0; step < kSteps; ++step) {
    bus.now += milliseconds(random.between(50, 110));
    const bool calm = step >= kSteps - kCalmSteps;
    if (!calm && peers.size() < most && random.one_in(10))
      peers.emplace_back(bus,
                         netcode::Lockstep::Options{settings, "x", random.one_in(6), Match::kMinPatience});
    for (auto peer = peers.begin(); peer != peers.end();) {
      if (!calm && !peer->was_stopped && random.one_in(60 * most)) freeze_or_cut(bus, *peer);
      run_unless_stopped(bus, *peer, stats);
      const Match& match = peer->match;
      if (match.state() != Match::State::kEnded || bus.now < peer->cut_until) {
        ++peer;
        continue;
      }
      if (match.own_slot() && !peer->had_stopped) return "a healthy player failed: " + match.failure();
      if (match.failure_kind() == Match::Failure::kDropped) ++stats.drops;
      peer->member.push();
      bus.remove(peer->member);
      peer = peers.erase(peer);
    }
  }
  return conclude(bus, peers, stats);
}

}  // namespace relan::test
