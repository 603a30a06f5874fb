#pragma once

#include "core/diagnostics/monitor.h"

namespace relan::launcher {

// Returns the JSON for one room of "relan status --json". `drops` is in the format of Counters::summary().
// The room's name is a secret, and is left out.
std::string status_report(const link::Url& url, lan::LanNode& node, const diagnostics::Monitor& monitor,
                          std::string_view drops);

}  // namespace relan::launcher
