// The game's host name, which is the player's name in the room. The game has its own UTS namespace, so the
// name that it tells other members leads to it, and the machine's real name stays private.
#pragma once

#include <string>

namespace relan::launcher {

// Returns the host name of the caller's UTS namespace.
std::string current_host_name();

// Updates the caller's environment, which was made under the host name `machine_name`, for the present host
// name. Call after entering the game's UTS namespace, and before starting a game. X11's cookies are looked up
// by host name, so XAUTHORITY then names a copy of the user's cookies, in the user's private folder.
void adapt_environment_to_host_name(const std::string& machine_name);

// Sets the host name of the caller's UTS namespace, and adapts the caller's environment. Changes nothing and
// returns false if the system refuses, or if a game could no longer open the display.
bool change_host_name(const std::string& host_name);

}  // namespace relan::launcher
