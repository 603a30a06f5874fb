#pragma once

#include "inspect/monitor.h"

namespace relan::launch {

// One room of "relan status --json". `drops` is as Counters::summary() gives them. It leaves out the room's
// name, which is a secret.
std::string status_report(const link::Url& url, link::Membership& membership, const lan::Station& station,
                          const inspect::Monitor& monitor, std::string_view drops);

}  // namespace relan::launch
