// Says how a game ended, in a player's words.
#pragma once

#include <optional>
#include <string>

namespace relan::launcher {

// Each returns a line about the game `program`, whose first process ended with the waitpid() `status`, or on
// Windows with that exit code. describe_crash() returns nullopt if the game did not crash.
std::optional<std::string> describe_crash(const std::string& program, int status);
std::string describe_ending(const std::string& program, int status);

}  // namespace relan::launcher
