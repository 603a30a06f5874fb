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
  std::string invite;      // the one to send to friends
  bool runs_relay = false;
  std::vector<std::string> hints;  // besides the monitor's
};

// Returns the JSON for one room of "relan status --json". The "name" member is the player's name. Only
// "invite" holds a secret, and "relan status" removes that member unless the user is to see it.
std::string status_report(const StatusSources& sources, Time now);

}  // namespace relan::launcher
