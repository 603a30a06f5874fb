// Describes the drop counters of "relan status" in a player's words.
#pragma once

#include <boost/json/object.hpp>
#include <string>

namespace relan::cli {

// Returns a line for each cause of loss that a player could notice. `drops` maps a counter's name to its
// count. The other counters, which rise in any healthy room, appear only in --json.
std::string describe_drops(const boost::json::object& drops);

}  // namespace relan::cli
