#pragma once

#include <map>

#include "apps/relay/admin/json.h"
#include "games/babo/server/game.h"

namespace relan::babo {

namespace json = boost::json;
using admin::ApiError;
using admin::as_utf8;
using admin::JsonFields;

// What a game is started from, in openbv's terms. Its text is the game's own bytes, which need not be UTF-8.
// Its failures have the status 400.
struct GameSettings {
  static GameSettings parse(const JsonFields& fields);
  static GameSettings from_stored(std::string_view text);
  // With all that its console has changed.
  static GameSettings of(const HostedGame& game);

  // Starts a new game. Its port is for the caller to open.
  void start(HostedGame& game) const;

  [[nodiscard]] std::string to_stored() const;
  // Without its passwords.
  [[nodiscard]] json::object to_shown() const;

  std::string name;
  std::string password;
  int game_type = 0;
  int max_players = 0;
  std::vector<std::string> maps;
  uint16_t port = 0;
  std::map<std::string, std::string> variables;  // they are set last
  std::string admin_user;
  std::string admin_password;
  std::vector<std::string> vote_on;
  bool is_private = false;
  std::vector<Ban> bans;  // made at its console, and for it alone
};

// Unlike the console, it takes nothing after a number, and text as it is. It gives what "set" is to be given.
std::string checked_value(const Variable& variable, const std::string& value);
const Variable& variable_named(std::string_view name);
// As checked_value() takes it. A password is not hidden.
std::string value_of(const Variable& variable, const Variables& values);
bool is_secret(const Variable& variable);

}  // namespace relan::babo
