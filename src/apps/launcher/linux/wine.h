#pragma once

#include <optional>
#include <string>
#include <vector>

namespace relan::launcher {

// Returns a warning if the game's Wine prefix already has a wineserver. Wine creates sockets in the
// wineserver, and one that runs outside the game's namespace would put the game on the real network.
std::optional<std::string> wineserver_warning(const std::vector<std::string>& command);

}  // namespace relan::launcher
