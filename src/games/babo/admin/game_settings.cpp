#include "games/babo/admin/game_settings.h"

#include <fmt/core.h>

#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

constexpr size_t kMaxText = 200;
constexpr auto kDedicatedVariables = std::to_array<DedicatedVariable>({
    {"sv_gameName", "name"},
    {"sv_password", "password"},
    {"sv_gameType", "gameType"},
    {"sv_maxPlayer", "maxPlayers"},
    {"sv_port", "port"},
    {"sv_gamePublic", "private"},
    {"zsv_adminUser", "adminUser"},
    {"zsv_adminPass", "adminPassword"},
});

json::object to_json(const GameSettings& settings) {
  json::object variables;
  for (const auto& [name, value] : settings.variables) variables[name] = value;
  return {{"name", settings.name},
          {"password", settings.password},
          {"gameType", settings.game_type},
          {"maxPlayers", settings.max_players},
          {"maps", json::array(settings.maps.begin(), settings.maps.end())},
          {"port", settings.port},
          {"cvars", std::move(variables)},
          {"adminUser", settings.admin_user},
          {"adminPassword", settings.admin_password},
          {"voteOn", json::array(settings.vote_on.begin(), settings.vote_on.end())},
          {"private", settings.is_private}};
}

// NOLINTBEGIN(misc-no-recursion): the parser limits the depth.
void transform_all(json::value& value, void (*change)(json::value&)) {
  change(value);
  if (json::object* members = value.if_object()) {
    for (auto& member : *members) transform_all(member.value(), change);
  } else if (json::array* items = value.if_array()) {
    for (json::value& item : *items) transform_all(item, change);
  }
}
// NOLINTEND(misc-no-recursion)

// JSON strings must be UTF-8, so text that is not valid UTF-8 is stored as an array of bytes.
void pack_text(json::value& value) {
  if (!value.is_string() || is_utf8(bytes_of(value.get_string()))) return;
  const ByteView bytes = bytes_of(value.get_string());
  value = json::array(bytes.begin(), bytes.end());
}

void unpack_text(json::value& value) {
  const json::array* list = value.if_array();
  if (list == nullptr || list->empty() || !std::ranges::all_of(*list, &json::value::is_int64)) return;
  std::string text;
  for (const json::value& byte : *list) text += static_cast<char>(byte.get_int64());
  value = text;
}

void show_text(json::value& value) {
  if (value.is_string()) value = as_utf8(value.get_string());
}

// Returns the rotation's map names. If none of those maps suits sv_gameType, prepends a map that does.
std::vector<std::string> maps_to_start_with(const World& world) {
  MapList maps;
  for (const auto& entry : world.rotation.entries) maps.push_back(entry.map);
  const auto suits = [&](const auto& map) {
    return map && is_playable(*map, static_cast<Mode>(world.vars.game_type));
  };
  if (std::ranges::none_of(maps, suits)) {
    const auto any = std::ranges::find_if(world.environment.maps, suits);
    if (any != world.environment.maps.end()) maps.insert(maps.begin(), suits(world.map) ? world.map : *any);
  }
  std::vector<std::string> names;
  for (const auto& map : maps) names.push_back(as_utf8(map->name));
  return names;
}

}  // namespace

const DedicatedVariable* find_dedicated(std::string_view variable) {
  const auto* found = std::ranges::find_if(kDedicatedVariables, [&](const DedicatedVariable& one) {
    return equals_ignoring_case(one.variable, variable);
  });
  return found == kDedicatedVariables.end() ? nullptr : found;
}

std::shared_ptr<const Map> map_named(const MapList& maps, const std::string& name) {
  if (auto map = find_map(maps, name)) return map;
  throw ApiError(400, "there is no map '" + printable(name) + "'. " + suggest_map(maps, name));
}

const Variable& variable_named(std::string_view name) {
  if (const Variable* variable = find_variable(name)) return *variable;
  throw ApiError(400, "there is no variable '" + printable(name) + "'. Did you mean " +
                          std::string(nearest_variable(name).name) + "?");
}

std::string checked_value(const Variable& variable, const std::string& value) {
  std::string text = '"' + value + '"';
  std::string_view rest = value;
  if (std::holds_alternative<int Variables::*>(variable.member)) {
    const auto number = take_number<int>(rest);
    text = number && rest.empty() ? std::to_string(*number) : "";
  } else if (std::holds_alternative<float Variables::*>(variable.member)) {
    text = take_number<float>(rest) && rest.empty() ? value : "";
  } else if (std::holds_alternative<bool Variables::*>(variable.member)) {
    text = value.find(' ') == std::string::npos ? value : "";
  }
  Variables trial;
  if (const auto why = variable.set(trial, text))
    throw ApiError(400, "the variable " + std::string(variable.name) + " " + *why);
  return text;
}

std::string value_of(const Variable& variable, const Variables& values) {
  return std::visit([&](auto member) { return fmt::format("{}", values.*member); }, variable.member);
}

GameSettings GameSettings::parse(const JsonFields& fields) {
  GameSettings settings{.name = fields.text("name", kMaxText),
                        .password = fields.text("password", kMaxPassword),
                        .game_type = static_cast<int>(fields.number("gameType", 0, 3)),
                        .max_players = static_cast<int>(fields.number("maxPlayers", 0, kSlots)),
                        .maps = fields.texts("maps"),
                        .port = static_cast<uint16_t>(fields.number("port", 0, UINT16_MAX)),
                        .admin_user = fields.text("adminUser", kMaxText),
                        .admin_password = fields.text("adminPassword", kMaxText),
                        .vote_on = fields.texts("voteOn"),
                        .is_private = fields.flag("private")};
  if (trim(settings.name).empty()) throw ApiError(400, "a game needs a name");
  if (settings.port > 0 && settings.port < 1024)
    throw ApiError(400, "port takes 1024 to 65535, or 0 for none");
  if (settings.vote_on.size() > World::kMaxVoteWords) throw ApiError(400, "voteOn takes up to 128 words");
  for (const auto& variable : fields.object("cvars"))
    settings.variables[std::string(variable.key())] = JsonFields(fields.object("cvars")).text(variable.key());
  for (const json::value& ban : fields.array("bans")) {
    if (settings.bans.size() < World::kMaxBans)
      settings.bans.push_back({JsonFields(ban).text("name"), JsonFields(ban).text("ip")});
  }
  return settings;
}

GameSettings GameSettings::from_stored(std::string_view text) {
  json::value stored = admin::parse_json(text);
  transform_all(stored, unpack_text);
  return parse(JsonFields(stored));
}

GameSettings GameSettings::of(const HostedGame& game) {
  const World& world = game.world;
  Variables vars = world.vars;
  if (world.is_pro_by_projectile) vars.server_type = 0;
  GameSettings settings{.name = trim(vars.game_name).empty() ? game.id : vars.game_name,
                        .password = vars.password,
                        .game_type = vars.game_type,
                        .max_players = vars.max_player,
                        .maps = maps_to_start_with(world),
                        .port = game.port,
                        .admin_user = vars.admin_user,
                        .admin_password = vars.admin_pass,
                        .vote_on = {world.vote_words.begin(), world.vote_words.end()},
                        .is_private = !vars.game_public,
                        .bans = world.bans,
                        .first_map = world.map ? world.map->name : ""};
  const Variables defaults;
  for (const Variable& variable : all_variables()) {
    const bool differs =
        std::visit([&](auto member) { return vars.*member != defaults.*member; }, variable.member);
    if (differs && find_dedicated(variable.name) == nullptr)
      settings.variables.emplace(variable.name, value_of(variable, vars));
  }
  return settings;
}

Variables GameSettings::own_variables() const {
  Variables vars;
  vars.game_name = name;
  vars.password = password;
  vars.game_type = game_type;
  vars.max_player = max_players == 0 ? 16 : max_players;
  vars.admin_user = admin_user;
  vars.admin_pass = admin_password;
  vars.game_public = !is_private;
  if (port != 0) vars.port = port;
  return vars;
}

void GameSettings::start(HostedGame& game) const {
  World& world = game.world;
  Variables& vars = world.vars;
  vars = own_variables();
  for (const auto& [key, value] : variables) {
    const Variable& variable = variable_named(key);
    variable.set(vars, checked_value(variable, value));
  }
  game.port = port;
  if (port != 0) vars.port = port;
  world.is_port_fixed = true;
  world.bans = bans;
  for (std::string_view text : vote_on) {
    const std::string word = to_lower(take_word(text));
    if (!word.empty() && std::ranges::count(world.vote_words, word) == 0) world.vote_words.push_back(word);
  }
  for (const std::string& wanted : maps) {
    const auto map = map_named(world.environment.maps, wanted);
    if (std::ranges::count(world.rotation.entries, map, &Rotation::Entry::map) == 0)
      world.rotation.entries.push_back({map});
  }
  const auto default_map = find_map(world.environment.maps, "CTF-Daivuk");
  if (maps.empty() && default_map) world.rotation.entries.push_back({default_map});
  const auto first = find_map(world.environment.maps, first_map);
  if (std::ranges::count(world.rotation.entries, first, &Rotation::Entry::map) > 0 &&
      is_playable(*first, static_cast<Mode>(vars.game_type)))
    start_game(world, first);
  game.start();
  if (!world.is_running())
    throw ApiError(400,
                   "none of its maps suits that mode. A map needs a spawn point, and for CTF both flags");
}

std::string GameSettings::to_stored() const {
  json::value stored = to_json(*this);
  json::array& list = stored.get_object()["bans"].emplace_array();
  for (const AddressBan& ban : bans) list.push_back(json::object{{"name", ban.name}, {"ip", ban.address}});
  transform_all(stored, pack_text);
  return admin::to_text(stored);
}

json::object GameSettings::to_shown() const {
  json::object shown = to_json(*this);
  for (auto& member : shown) transform_all(member.value(), show_text);
  shown["password"] = shown["adminPassword"] = "";
  shown["hasPassword"] = !password.empty();
  shown["hasAdminPassword"] = !admin_password.empty();
  for (auto& variable : shown["cvars"].get_object()) {
    const Variable* known = find_variable(variable.key());
    if (known != nullptr && known->is_secret()) variable.value() = "";
  }
  return shown;
}

}  // namespace relan::babo
