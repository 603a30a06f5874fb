#pragma once

#include <optional>
#include <string>
#include <vector>

namespace relan::launcher {

// Wine makes its sockets in the prefix's wineserver. One that is already running is outside the room,
// and would put the game on the real network. Gives a warning if that is about to happen.
std::optional<std::string> wineserver_warning(const std::vector<std::string>& command);

}  // namespace relan::launcher
