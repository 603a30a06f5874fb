#pragma once

#include <iosfwd>

#include "games/babo/rules/map.h"

namespace relan::babo {

// Replays the inputs of a trace (a recorded game) on a new game, and writes each frame's outputs. Throws
// std::runtime_error at a malformed line. docs/operators/babo.md describes the format.
void replay_trace(const MapList& maps, std::istream& input, std::ostream& output);

}  // namespace relan::babo
