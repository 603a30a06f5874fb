#pragma once

#include "core/link/link.h"
#include "core/sim/pipe.h"

namespace relan::sim {

// A client's end of a wire. It speaks WebSocket frames, after one byte that stands for the HTTP response.
// `clock` must outlive it.
std::unique_ptr<link::Link> make_link(std::shared_ptr<Wire> wire, const Time& clock);

}  // namespace relan::sim
