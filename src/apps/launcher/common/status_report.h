// Writes the report that a running "relan host" or "relan join" gives to "relan status".
#pragma once

#include "core/diagnostics/monitor.h"

namespace relan::launcher {

struct StatusSources {
  const link::Url& url;
  lan::LanNode& node;
  const diagnostics::Monitor& monitor;
  bool no_direct = false;
  std::string drops;       // a list such as " a=1 b=2"
  std::optional<int> pid;  // of the process that the user started, if that is not this one
};

// Returns the JSON for one room of "relan status --json". The "name" member is the player's name. The room's
// own name is a secret, so only the relay's host and port appear.
std::string status_report(const StatusSources& sources, Time now);

}  // namespace relan::launcher
