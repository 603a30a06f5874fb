#pragma once

#include "core/netcode/lockstep.h"
#include "support/bus.h"

namespace relan::test {

// A lockstep game on a Bus, whose state is a hash of all frames so far.
struct MatchPeer {
  MatchPeer(Bus& bus, const netcode::Lockstep::Options& options);

  // Gives the inputs that are due, and runs up to `most` frames.
  void tick(size_t most = 1);

  Bus::Member& member;
  netcode::Lockstep match;
  uint32_t state = 0;
  Time frozen_until;         // in a schedule: the game does nothing until then
  Time cut_until;            // in a schedule: the link carries nothing until then
  bool was_stopped = false;  // in a schedule: the game or the link has stopped, and has yet to go on
  bool had_stopped = false;  // the same, at any time
  std::optional<uint32_t> faulty_frame;  // the frame in which the game flips a bit of its state
};

// Returns the game's state after `frame`.
uint32_t advance(uint32_t state, const netcode::InputFrame& frame);

struct MatchStats {
  size_t frames = 0;
  size_t late_joins = 0;
  size_t drops = 0;
  size_t thaws = 0;
};

// Players and spectators join and crash, with random message delays. Returns the failure, or "" on success.
std::string run_match_schedule(uint64_t seed, MatchStats& stats);
// As run_match_schedule(), but games also freeze and links go down, for about as long as the others wait.
std::string run_freeze_schedule(uint64_t seed, MatchStats& stats);

}  // namespace relan::test
