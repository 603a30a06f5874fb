// Turns a name in any script into the name that players see and the ASCII host name that games see.
#pragma once

#include <optional>
#include <string>

namespace relan::cli {

struct PlayerName {
  // The name as it would be typed after --name.
  [[nodiscard]] const std::string& typed() const { return display_name.empty() ? host_name : display_name; }

  std::string host_name;     // passes lan::is_valid_name()
  std::string display_name;  // passes lan::is_display_name(); empty if the name is the host name
};

// Returns nullopt if `text` is not a valid name as it stands.
std::optional<PlayerName> parse_player_name(const std::string& text);
// Converts any text to a name.
PlayerName similar_name(const std::string& text);

// Returns the name for the value of --name, or else one like the login name. Throws UsageError.
PlayerName choose_player_name(const std::optional<std::string>& given);

}  // namespace relan::cli
