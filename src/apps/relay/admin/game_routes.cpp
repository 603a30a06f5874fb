// The routes for games, which openbv calls sessions.
#include "apps/relay/admin/api.h"
#include "apps/relay/admin/game_views.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::admin {
namespace {

using server::BaboGame;

constexpr std::string_view kMask = "***";

AuditEntry audit(const Call& call, const std::string& action, const std::string& detail = {}) {
  return {call.who, action, call.parts[0], detail};
}

Response show(Call& call) { return {200, call.games.view(call.parts[0])}; }

Response run(Call& call, const std::string& action, const std::string& detail, const std::string& line) {
  const auto command = [&](BaboGame& game) { run_command(game.world, line); };
  return {200,
          json::object{{"output", call.games.change(call.parts[0], audit(call, action, detail), command)}}};
}

std::string one_line(const Fields& fields, const char* name) {
  const std::string line(trim(fields.text(name, 1024)));
  if (line.empty() || line.find_first_of("\r\n") != std::string::npos)
    throw Failure(400, std::string(name) + " takes one line of text");
  return line;
}

Response create(Call& call) {
  return {201, call.games.view(call.games.create(GameSettings::parse(Fields(call.body())), call.who))};
}

Response update(Call& call) {
  const GameSettings old = call.games.settings(call.parts[0]);
  const json::object body = call.body();
  const Fields fields(body);
  GameSettings settings = GameSettings::parse(fields);
  if (settings.password.empty() && !fields.flag("clearPassword")) settings.password = old.password;
  if (settings.admin_password.empty() && !fields.flag("clearAdminPassword"))
    settings.admin_password = old.admin_password;
  settings.bans = old.bans;
  call.games.replace(call.parts[0], settings, audit(call, "update", settings.name));
  return show(call);
}

Response remove(Call& call) {
  call.games.remove(call.parts[0], audit(call, "delete", as_utf8(call.games.settings(call.parts[0]).name)));
  return {204};
}

Response restart(Call& call) {
  call.games.restart(call.parts[0], audit(call, "restart"));
  return show(call);
}

Response command(Call& call) {
  const std::string line = one_line(Fields(call.body()), "line");
  // Also if the name is mistyped, or "set" is left out.
  const std::string lower = to_lower(line);
  const size_t secret = lower.find("pass");
  const bool is_set = lower.starts_with("set") || secret < line.find_first_of(" \t=");
  const size_t end = is_set ? line.find_first_of(" \t=", secret) : std::string::npos;
  return run(call, "command", end == std::string::npos ? line : line.substr(0, end + 1).append(kMask), line);
}

Response say(Call& call) {
  const json::object body = call.body();
  const Fields fields(body);
  const std::string text = one_line(fields, "text");
  const std::string to =
      fields.has("player") ? std::to_string(fields.number("player", 0, babo::kSlots - 1)) + " " : "";
  return run(call, "say", to + text, (to.empty() ? "sayall " : "sayid " + to) + text);
}

Response list_variables(Call& call) {
  Response response;
  call.games.look(call.parts[0], [&](const BaboGame& game) { response.body = variables_of(game); });
  return response;
}

Response set_variable(Call& call) {
  const json::object body = call.body();
  const babo::Variable& variable = variable_named(Fields(body).text("name"));
  const std::string value = Fields(body).text("value");
  const std::string name = std::string(variable.name) + " ";
  return run(call, "set", name + (is_secret(variable) ? std::string(kMask) : value),
             "set " + name + checked_value(variable, value));
}

Response change_maps(Call& call) {
  const json::object body = call.body();
  const std::string action = Fields(body).text("action");
  if (action == "next") return run(call, "map", action, "changemap");
  if (action != "add" && action != "remove" && action != "change")
    throw Failure(400, "action takes add, remove, change or next");
  const std::string map = one_line(Fields(body), "map");
  if (!babo::find_map(call.node.babo.setup.maps, map))
    throw Failure(400, "there is no map '" + printable(map) + "'");
  return run(call, "map", action + " " + map, action + "map " + map);
}

Response act_on_player(Call& call) {
  const std::string& action = call.parts[2];
  if (action != "kick" && action != "ban" && action != "move")
    throw Failure(404, "a player can be given kick, ban or move");
  const auto slot = parse_decimal(call.parts[1], babo::kSlots - 1);
  if (!slot) throw Failure(400, "a player's id is from 0 to 31");
  const json::object body = call.body();
  if (action == "move" && !Fields(body).has("team")) throw Failure(400, "move takes a team: -1, 0 or 1");
  const std::string team = action == "move" ? std::to_string(Fields(body).number("team", -1, 1)) + " " : "";
  babo::Connection connection = 0;
  json::object about{{"by", call.who}};
  call.games.look(call.parts[0], [&](BaboGame& game) {
    const babo::Player* player = game.world.at(static_cast<int>(*slot));
    if (player == nullptr) throw Failure(404, "no player has that id");
    connection = player->connection;
    about["name"] = shown(player->name);
    about["ip"] = player->address;
    about["mac"] = server::normal_mac(player->mac).value_or("");
  });
  const std::string name = Fields(about).text("name");
  if (action == "ban") {
    call.bans.add(Ban::parse(Fields(about)), call.parts[0]);
    return {200, json::object{{"output", json::array{name + " is banned"}}}};
  }
  // The slot may have gone to another while the audit was written.
  const auto act = [&](BaboGame& game) {
    const babo::Player* player = game.world.at(static_cast<int>(*slot));
    if (player != nullptr && player->connection == connection)
      run_command(game.world, action + "id " + team + std::to_string(*slot));
  };
  return {200,
          json::object{{"output", call.games.change(call.parts[0], audit(call, action, team + name), act)}}};
}

Response read_log(Call& call) {
  std::optional<uint64_t> since = 0;
  for (std::string_view query = call.request.query; !query.empty();) {
    std::string_view value = take_until(query, '&');
    if (take_until(value, '=') == "since") since = parse_decimal(value, INT64_MAX);
  }
  if (!since) throw Failure(400, "since takes a line's seq");
  Response response;
  call.games.look(call.parts[0], [&](const BaboGame& game) { response.body = log_of(game, *since); });
  return response;
}

// They never change, so any thread may read them.
Response list_maps(Call& call) {
  json::array names;
  for (const auto& map : call.node.babo.setup.maps) names.emplace_back(as_utf8(map->name));
  return {200, std::move(names)};
}

constexpr auto kGameRoutes = std::to_array<Route>({
    {"GET", "sessions", [](Call& call) { return Response{200, call.games.list()}; }},
    {"POST", "sessions", create},
    {"GET", "sessions/*", show},
    {"PUT", "sessions/*", update},
    {"DELETE", "sessions/*", remove},
    {"POST", "sessions/*/restart", restart},
    {"POST", "sessions/*/command", command},
    {"POST", "sessions/*/say", say},
    {"GET", "sessions/*/cvars", list_variables},
    {"POST", "sessions/*/cvars", set_variable},
    {"POST", "sessions/*/maps", change_maps},
    {"POST", "sessions/*/players/*/*", act_on_player},
    {"GET", "sessions/*/log", read_log},
    {"GET", "maps", list_maps},
});

}  // namespace

std::span<const Route> game_routes() { return kGameRoutes; }

}  // namespace relan::admin
