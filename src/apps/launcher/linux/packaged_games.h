// Games that come in a package with a runtime of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace relan::launcher {

// Makes Flatpak's apps use the room's /etc/hosts and /etc/resolv.conf. Call in the game's mount namespace,
// once these files are the room's. Throws std::system_error.
void share_names_with_flatpak();

// Returns a hint if `command` starts a game that cannot run in the room.
std::optional<std::string> packaging_hint(const std::vector<std::string>& command);

}  // namespace relan::launcher
