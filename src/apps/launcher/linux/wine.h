#pragma once

#include <optional>
#include <string>
#include <vector>

namespace relan::launcher {

// wineserver is the daemon in which Wine creates all of a prefix's sockets. A game that used one outside its
// namespace would bypass the room.

// Returns the paths at which the user's running wineservers listen, to hide them from the game.
std::vector<std::string> wineserver_sockets();

// Returns a warning if the game's Wine prefix already has a wineserver, because Wine will then not start.
std::optional<std::string> wineserver_warning(const std::vector<std::string>& command);

}  // namespace relan::launcher
