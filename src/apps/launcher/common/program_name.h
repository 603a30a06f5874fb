#pragma once

#include <string>
#include <vector>

namespace relan::launcher {

// Returns what a player would call the game that `command` starts: the base name of its program, behind any
// wrappers such as env and wine. The other members see the name, so an option's value is never returned.
std::string program_name(const std::vector<std::string>& command);

}  // namespace relan::launcher
