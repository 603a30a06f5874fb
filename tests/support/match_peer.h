#pragma once

#include "core/netcode/lockstep.h"
#include "support/bus.h"

namespace relan::test {

// A game on a bus, whose state is a hash of every frame so far.
struct MatchPeer {
  MatchPeer(Bus& bus, const netcode::Lockstep::Options& options);

  // Gives the inputs that are due, and runs up to `most` frames.
  void tick(size_t most = 1);

  Bus::Seat& seat;
  netcode::Lockstep match;
  uint32_t state = 0;
  std::optional<uint32_t> faulty_frame;  // in which it flips a bit
};

// What a game's next state is.
uint32_t advance(uint32_t state, const netcode::Frame& frame);

struct MatchTally {
  size_t frames = 0;
  size_t late_joins = 0;
};

// Players and spectators come and die while their messages are held up at random. Gives what went wrong, or
// nothing.
std::string run_match_schedule(uint64_t seed, MatchTally& tally);

}  // namespace relan::test
