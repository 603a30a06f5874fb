#pragma once

#include <string>
#include <vector>

namespace relan::launcher {

// Returns what a player would call the game that `command` starts: the base name of its program, behind any
// wrappers such as env and wine. The other members see the name, so an option's value is never returned.
std::string program_name(const std::vector<std::string>& command);

// A game that Steam has started with "relan run" is called this and its app id, because the command starts
// with Steam's own wrappers.
inline constexpr std::string_view kSteamProgram = "Steam game ";

}  // namespace relan::launcher
