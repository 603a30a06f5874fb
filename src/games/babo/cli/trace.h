#pragma once

#include <iosfwd>

#include "games/babo/rules/map.h"

namespace relan::babo {

// Replays a trace's inputs on a new game, and writes one line of outputs per frame. Throws
// std::runtime_error at a malformed line. docs/operators/babo.md describes the format.
void replay_trace(const MapList& maps, std::istream& input, std::ostream& output);

}  // namespace relan::babo
