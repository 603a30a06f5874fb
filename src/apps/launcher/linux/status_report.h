#pragma once

#include "core/diagnostics/monitor.h"

namespace relan::launcher {

// Returns the JSON for one room of "relan status --json". `drops` is a list such as " a=1 b=2". The "name"
// member is the player's name. The room's own name is a secret, so only the relay's host and port appear.
std::string status_report(const link::Url& url, lan::LanNode& node, const diagnostics::Monitor& monitor,
                          std::string_view drops);

}  // namespace relan::launcher
