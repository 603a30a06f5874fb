#pragma once

#include <optional>
#include <string>
#include <vector>

namespace relan::launcher {

// Returns a warning if the game's Wine prefix already has a wineserver. That is the daemon in which Wine
// creates all of a prefix's sockets. If it runs outside the game's namespace, the game bypasses the room.
std::optional<std::string> wineserver_warning(const std::vector<std::string>& command);

}  // namespace relan::launcher
