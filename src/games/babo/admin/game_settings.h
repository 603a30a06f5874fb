#pragma once

#include <map>

#include "apps/relay/admin/json.h"
#include "games/babo/server/game.h"

namespace relan::babo {

namespace json = boost::json;
using admin::ApiError;
using admin::as_utf8;
using admin::JsonFields;

// A game's settings, in the API format of openbv, a third-party Babo Violent server. Strings hold the game's
// raw bytes, which need not be UTF-8. Failures throw ApiError with HTTP status 400.
struct GameSettings {
  // Reads stored or imported settings, and so ignores unknown members. settings_input.h is for new input.
  static GameSettings parse(const JsonFields& fields);
  static GameSettings from_stored(std::string_view text);
  // Reads a game's current settings, including the changes made at its console.
  static GameSettings of(const HostedGame& game);

  // Applies the settings to a new game, and starts it. The caller opens the port.
  void start(HostedGame& game) const;

  [[nodiscard]] std::string to_stored() const;
  // Returns the default variables, with those changed that have a member of their own here.
  [[nodiscard]] Variables own_variables() const;
  // Returns the settings for the API, with the passwords blanked.
  [[nodiscard]] json::object to_shown() const;

  std::string name;
  std::string password;
  int game_type = 0;    // 0 deathmatch, 1 team deathmatch, 2 capture the flag, 3 champion
  int max_players = 0;  // 0 means 16
  std::vector<std::string> maps;
  uint16_t port = 0;                             // 0 for none: the game is then only at /bv2/ID
  std::map<std::string, std::string> variables;  // applied last, so they override the other members
  std::string admin_user;
  std::string admin_password;
  std::vector<std::string> vote_on;  // the commands and variables that players may vote on
  bool is_private = false;           // left out of the master server's game list
  std::vector<AddressBan> bans;      // made at the game's console; they apply only to this game
  std::string first_map;             // the map to start on, if it is in `maps` and suits the mode; not stored
};

// A variable that has a member of its own in the settings' JSON.
struct DedicatedVariable {
  std::string_view variable;
  std::string_view member;
};

// Returns null for any other variable.
const DedicatedVariable* find_dedicated(std::string_view variable);
std::shared_ptr<const Map> map_named(const MapList& maps, const std::string& name);

// Returns `value` as an argument for the console's "set". Throws if the value is invalid.
std::string checked_value(const Variable& variable, const std::string& value);
const Variable& variable_named(std::string_view name);
// Returns the raw value in the form that checked_value() accepts. Does not hide passwords.
std::string value_of(const Variable& variable, const Variables& values);

}  // namespace relan::babo
