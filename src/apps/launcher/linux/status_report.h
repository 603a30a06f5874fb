#pragma once

#include "core/diagnostics/monitor.h"

namespace relan::launcher {

// One room of "relan status --json". `drops` is as Counters::summary() gives them. It leaves out the room's
// name, which is a secret.
std::string status_report(const link::Url& url, lan::LanNode& node, const diagnostics::Monitor& monitor,
                          std::string_view drops);

}  // namespace relan::launcher
