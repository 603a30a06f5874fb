#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/launcher/linux/game_process.h"

namespace relan::launcher {

// wineserver is the daemon in which Wine creates all of a prefix's sockets. A game that used one outside its
// namespace would bypass the room.

// Hides the user's running wineservers from the game, or throws CommandError. Call just before the game
// starts. Returns a warning if one of them serves the game's prefix, because Wine will then not start.
std::optional<std::string> hide_wineservers(GameProcess& game, const std::vector<std::string>& command);

}  // namespace relan::launcher
