// What Steam tells a game through environment variables.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace relan::launcher {

inline constexpr uint16_t kSteamPort = 57343;  // of Steam's client, on 127.0.0.1

// Steam sets some of these for every program that it starts, including a shortcut to a non-Steam game.
inline constexpr std::array kSteamVariables{"SteamAppId", "SteamGameId", "SteamClientLaunch", "Steam3Master",
                                            "STEAM_COMPAT_APP_ID"};
// Each holds the ADDRESS:PORT of a server in Steam's client.
inline constexpr std::array kSteamAddressVariables{"Steam3Master", "SteamClientService"};

// Returns a variable's value, or an empty string.
using ReadVariable = std::function<std::string(const char* name)>;
std::string own_variable(const char* name);

bool is_started_by_steam(const ReadVariable& read = own_variable);
// Returns the ports of Steam's client, or none unless Steam started the game.
std::vector<uint16_t> steam_ports(const ReadVariable& read = own_variable);
// Returns the id of the game that a command line of Steam's client asks for, or nullopt if it asks for none.
std::optional<std::string> requested_steam_game(std::string_view command_line);
// Returns the line for a game's launch options that starts the game in the player's open room.
inline std::string steam_launch_option(const std::string& quoted_relan) {
  return quoted_relan + " run --if-in-room -- %command%";
}
// Returns what the other members see of a game that "relan run" starts with `command`.
std::string listed_name(const std::vector<std::string>& command);

}  // namespace relan::launcher
