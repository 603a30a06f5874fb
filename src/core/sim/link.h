#pragma once

#include "core/link/link.h"
#include "core/sim/pipe.h"

namespace relan::sim {

// Makes the client's link over a simulated wire. The wire carries one byte that stands for the HTTP response,
// and then WebSocket frames. `clock` must outlive the link.
std::unique_ptr<link::Link> make_link(std::shared_ptr<Wire> wire, const Time& clock);

}  // namespace relan::sim
