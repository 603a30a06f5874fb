#include "games/babo/admin/settings_input.h"

#include "core/bytes/text.h"
#include "games/babo/rules/console.h"

namespace relan::babo {
namespace {

ApiError has_own_member(const DedicatedVariable& dedicated) {
  return {400, "the variable " + std::string(dedicated.variable) + " is set by \"" +
                   std::string(dedicated.member) + "\". Remove it from the variables"};
}

// A dedicated variable may stand in for a member that is missing or empty, but may not contradict it.
void check_dedicated(const JsonFields& fields, const GameSettings& settings, const Variable& variable,
                     const std::string& text) {
  const DedicatedVariable* dedicated = find_dedicated(variable.name);
  if (dedicated == nullptr) return;
  Variables values = settings.own_variables();
  const std::string own = value_of(variable, values);
  variable.set(values, text);
  const bool is_port = dedicated->member == "port";  // the variable never opens a port
  const bool is_given = is_port || (fields.has(dedicated->member) && !own.empty());
  if (is_given && (own != value_of(variable, values) || (is_port && settings.port == 0)))
    throw has_own_member(*dedicated);
}

// The variables of the result have their proper spelling.
GameSettings read_strictly(const json::object& input) {
  const JsonFields fields(input);
  fields.allow_only({"name", "password", "gameType", "maxPlayers", "maps", "port", "cvars", "adminUser",
                     "adminPassword", "voteOn", "private", "clearPassword", "clearAdminPassword",
                     "hasPassword", "hasAdminPassword"});
  GameSettings settings = GameSettings::parse(fields);
  for (const auto& [name, value] : std::exchange(settings.variables, {})) {
    const Variable& variable = variable_named(name);
    if (!JsonFields(fields.object("cvars")).has(name))
      throw ApiError(400, "the variable " + name + " needs a value");
    check_dedicated(fields, settings, variable, checked_value(variable, value));
    if (!settings.variables.emplace(variable.name, value).second)
      throw ApiError(400, "the variable " + std::string(variable.name) + " is given twice");
  }
  for (const std::string& word : settings.vote_on) {
    if (const auto why = check_vote_word(word))
      throw ApiError(400, "'" + printable(word) + "' is refused: each word of voteOn " + *why);
  }
  if ((fields.flag("clearPassword") && !settings.password.empty()) ||
      (fields.flag("clearAdminPassword") && !settings.admin_password.empty()))
    throw ApiError(400, "a password cannot be both set and removed. Choose one");
  return settings;
}

void keep_unchanged_secrets(const JsonFields& fields, const GameSettings& old, GameSettings& settings) {
  if (settings.password.empty() && !fields.flag("clearPassword")) settings.password = old.password;
  if (settings.admin_password.empty() && !fields.flag("clearAdminPassword"))
    settings.admin_password = old.admin_password;
}

// Returns the old variables that `input` neither removes nor replaces.
std::map<std::string, std::string> untouched_variables(const json::object& input, const GameSettings& old) {
  const JsonFields fields(input);
  std::map<std::string, std::string> kept = old.variables;
  for (const auto& given : fields.object("cvars")) {
    // A stored game that cannot start may have an unknown or a dedicated variable, which must be removable.
    const bool was_stored = std::erase_if(kept, [&](const auto& one) {
                              return equals_ignoring_case(one.first, given.key());
                            }) > 0;
    if (was_stored && given.value().is_null()) continue;
    if (const DedicatedVariable* dedicated = find_dedicated(given.key())) throw has_own_member(*dedicated);
    variable_named(given.key());
  }
  std::erase_if(kept, [&](const auto& one) {
    const DedicatedVariable* dedicated = find_dedicated(one.first);
    return dedicated != nullptr && fields.has(dedicated->member);
  });
  return kept;
}

}  // namespace

GameSettings read_new_settings(const json::object& input) {
  GameSettings settings = read_strictly(input);
  // The API never shows a password, so a copy of another game's settings would make an open game.
  if (JsonFields(input).flag("hasPassword") && settings.password.empty() &&
      !settings.variables.contains("sv_password"))
    throw ApiError(400, "hasPassword is true, but there is no password. Give one, or remove hasPassword");
  return settings;
}

GameSettings read_replacement(const json::object& input, const GameSettings& old) {
  GameSettings settings = read_strictly(input);
  keep_unchanged_secrets(JsonFields(input), old, settings);
  settings.bans = old.bans;
  return settings;
}

GameSettings read_edit(const json::object& input, const GameSettings& old) {
  const JsonFields fields(input);
  auto kept = untouched_variables(input, old);
  json::object whole = input;
  json::object& variables = whole["cvars"].emplace_object();
  for (const auto& given : fields.object("cvars")) {
    if (!given.value().is_null()) variables[given.key()] = given.value();
  }
  if (!fields.has("name")) whole["name"] = old.name;
  GameSettings settings = read_replacement(whole, old);
  const auto keep = [&](std::string_view name, auto member) {
    if (!fields.has(name)) settings.*member = old.*member;
  };
  keep("gameType", &GameSettings::game_type);
  keep("maxPlayers", &GameSettings::max_players);
  keep("maps", &GameSettings::maps);
  keep("port", &GameSettings::port);
  keep("adminUser", &GameSettings::admin_user);
  keep("voteOn", &GameSettings::vote_on);
  keep("private", &GameSettings::is_private);
  settings.variables.merge(kept);
  settings.first_map = old.first_map;
  return settings;
}

}  // namespace relan::babo
