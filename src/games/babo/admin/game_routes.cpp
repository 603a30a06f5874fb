// The admin API's routes for games. The paths say "sessions", to match openbv, a third-party Babo server.
#include "games/babo/admin/game_registry.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

using admin::ApiResponse;

struct GameCall : admin::ApiCall {
  GameRegistry& games;
};

constexpr std::string_view kMask = "***";

// call.parts holds the path segments that matched the route's '*'s. The first is always the game's id.
AuditEntry audit(const GameCall& call, const std::string& action, const std::string& detail = {}) {
  return {call.who, action, call.parts[0], detail};
}

ApiResponse show(GameCall& call) { return {200, call.games.view(call.parts[0])}; }

ApiResponse run(GameCall& call, const std::string& action, const std::string& detail,
                const std::string& line) {
  const auto command = [&](HostedGame& game) { run_command(game.world, line); };
  return {200, call.games.change(call.parts[0], audit(call, action, detail), command)};
}

std::string one_line(const JsonFields& fields, const char* name) {
  const std::string line(trim(fields.text(name, 1024)));
  if (line.empty() || line.find_first_of("\r\n") != std::string::npos)
    throw ApiError(400, std::string(name) + " takes one line of text");
  return line;
}

ApiResponse create(GameCall& call) {
  return {201, call.games.view(call.games.create(GameSettings::parse(JsonFields(call.body())), call.who))};
}

ApiResponse update(GameCall& call) {
  const GameSettings old = call.games.settings(call.parts[0]);
  const json::object body = call.body();
  const JsonFields fields(body);
  GameSettings settings = GameSettings::parse(fields);
  if (settings.password.empty() && !fields.flag("clearPassword")) settings.password = old.password;
  if (settings.admin_password.empty() && !fields.flag("clearAdminPassword"))
    settings.admin_password = old.admin_password;
  settings.bans = old.bans;
  call.games.replace(call.parts[0], settings, audit(call, "update", settings.name));
  return show(call);
}

ApiResponse remove(GameCall& call) {
  call.games.remove(call.parts[0], audit(call, "delete", as_utf8(call.games.settings(call.parts[0]).name)));
  return {204};
}

ApiResponse restart(GameCall& call) {
  call.games.restart(call.parts[0], audit(call, "restart"));
  return show(call);
}

ApiResponse command(GameCall& call) {
  const std::string line = one_line(JsonFields(call.body()), "line");
  // Mask passwords in the audit log, even if the variable's name is mistyped or "set" is missing.
  const std::string lower = to_lower(line);
  const size_t secret = lower.find("pass");
  const bool is_set = lower.starts_with("set") || secret < line.find_first_of(" \t=");
  const size_t end = is_set ? line.find_first_of(" \t=", secret) : std::string::npos;
  return run(call, "command", end == std::string::npos ? line : line.substr(0, end + 1).append(kMask), line);
}

ApiResponse say(GameCall& call) {
  const json::object body = call.body();
  const JsonFields fields(body);
  const std::string text = one_line(fields, "text");
  const std::string to =
      fields.has("player") ? std::to_string(fields.number("player", 0, kSlots - 1)) + " " : "";
  return run(call, "say", to + text, (to.empty() ? "sayall " : "sayid " + to) + text);
}

ApiResponse list_variables(GameCall& call) {
  ApiResponse response;
  call.games.inspect(call.parts[0], [&](const HostedGame& game) { response.body = variables_of(game); });
  return response;
}

ApiResponse set_variable(GameCall& call) {
  const json::object body = call.body();
  const Variable& variable = variable_named(JsonFields(body).text("name"));
  const std::string value = JsonFields(body).text("value");
  const std::string name = std::string(variable.name) + " ";
  return run(call, "set", name + (is_secret(variable) ? std::string(kMask) : value),
             "set " + name + checked_value(variable, value));
}

ApiResponse change_maps(GameCall& call) {
  const json::object body = call.body();
  const std::string action = JsonFields(body).text("action");
  if (action == "next") return run(call, "map", action, "changemap");
  if (action != "add" && action != "remove" && action != "change")
    throw ApiError(400, "action takes add, remove, change or next");
  const std::string map = one_line(JsonFields(body), "map");
  if (!find_map(call.games.maps(), map)) throw ApiError(400, "there is no map '" + printable(map) + "'");
  return run(call, "map", action + " " + map, action + "map " + map);
}

ApiResponse act_on_player(GameCall& call) {
  const std::string& action = call.parts[2];
  if (action != "kick" && action != "ban" && action != "move")
    throw ApiError(404, "a player can be given kick, ban or move");
  const auto slot = parse_decimal(call.parts[1], kSlots - 1);
  if (!slot) throw ApiError(400, "a player's id is from 0 to 31");
  const json::object body = call.body();
  if (action == "move" && !JsonFields(body).has("team")) throw ApiError(400, "move takes a team: -1, 0 or 1");
  const std::string team =
      action == "move" ? std::to_string(JsonFields(body).number("team", -1, 1)) + " " : "";
  ConnectionId connection = 0;
  json::object about{{"by", call.who}};
  call.games.inspect(call.parts[0], [&](HostedGame& game) {
    const Player* player = game.world.at(static_cast<int>(*slot));
    if (player == nullptr) throw ApiError(404, "no player has that id");
    connection = player->connection;
    about["name"] = shown(player->name);
    about["ip"] = player->address;
    about["mac"] = server::normal_mac(player->mac).value_or("");
  });
  const std::string name = JsonFields(about).text("name");
  if (action == "ban") {
    call.bans.add(admin::BanRecord::parse(JsonFields(about)), call.parts[0]);
    return {200, json::object{{"output", json::array{name + " is banned"}}}};
  }
  // Another player may have taken the slot while the audit entry was being written.
  const auto act = [&](HostedGame& game) {
    const Player* player = game.world.at(static_cast<int>(*slot));
    if (player != nullptr && player->connection == connection)
      run_command(game.world, action + "id " + team + std::to_string(*slot));  // kickid or moveid
  };
  return {200, call.games.change(call.parts[0], audit(call, action, team + name), act)};
}

ApiResponse read_log(GameCall& call) {
  std::optional<uint64_t> since = 0;
  for (std::string_view query = call.request.query; !query.empty();) {
    std::string_view value = take_until(query, '&');
    if (take_until(value, '=') == "since") since = parse_decimal(value, INT64_MAX);
  }
  if (!since) throw ApiError(400, "since takes a line's seq");
  ApiResponse response;
  call.games.inspect(call.parts[0], [&](const HostedGame& game) { response.body = log_of(game, *since); });
  return response;
}

ApiResponse list_maps(GameCall& call) {
  json::array names;
  for (const auto& map : call.games.maps()) names.emplace_back(as_utf8(map->name));
  return {200, std::move(names)};
}

}  // namespace

std::vector<admin::ApiRoute> game_routes(GameRegistry& games) {
  const auto route = [&games](std::string_view method, std::string_view path,
                              ApiResponse (*handle)(GameCall&)) {
    return admin::ApiRoute{method, path, [&games, handle](const admin::ApiCall& request) {
                             GameCall call{request, games};
                             return handle(call);
                           }};
  };
  return {
      route("GET", "sessions", [](GameCall& call) { return ApiResponse{200, call.games.list()}; }),
      route("POST", "sessions", create),
      route("GET", "sessions/*", show),
      route("PUT", "sessions/*", update),
      route("DELETE", "sessions/*", remove),
      route("POST", "sessions/*/restart", restart),
      route("POST", "sessions/*/command", command),
      route("POST", "sessions/*/say", say),
      route("GET", "sessions/*/cvars", list_variables),
      route("POST", "sessions/*/cvars", set_variable),
      route("POST", "sessions/*/maps", change_maps),
      route("POST", "sessions/*/players/*/*", act_on_player),
      route("GET", "sessions/*/log", read_log),
      route("GET", "maps", list_maps),
  };
}

}  // namespace relan::babo
