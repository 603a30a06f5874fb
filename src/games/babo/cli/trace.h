#pragma once

#include <iosfwd>

#include "games/babo/rules/map.h"

namespace relan::babo {

// Plays a trace's inputs on a game, and writes a line of its outputs for each frame. docs/operators/babo.md
// has the format. It throws std::runtime_error at a line that is not of that format.
void replay_trace(const Shelf& maps, std::istream& input, std::ostream& output);

}  // namespace relan::babo
