// The admin API's routes for games. The paths say "sessions", to match openbv, a third-party Babo server.
#include "core/bytes/spelling.h"
#include "games/babo/admin/game_registry.h"
#include "games/babo/admin/settings_input.h"
#include "games/babo/rules/console.h"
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

// Returns the request's body, which may have only the `known` members.
json::object body_with(const GameCall& call, std::initializer_list<std::string_view> known) {
  json::object body = call.body();
  JsonFields(body).allow_only(known);
  return body;
}

// Call this on the server's thread.
void require_command(HostedGame& game, const std::string& line) {
  const Reply reply = apply_command(game.world, line);
  if (reply.is_refusal) throw ApiError(400, reply.text);
  if (!reply.text.empty()) print(game.world, reply.text);
}

ApiResponse run(GameCall& call, const std::string& action, const std::string& detail,
                const std::string& line) {
  const auto command = [&](HostedGame& game) { require_command(game, line); };
  return {200, call.games.change(call.parts[0], audit(call, action, detail), command)};
}

// `which` is a connection's id, or a slot. Call this on the server's thread.
Player& player_named(HostedGame& game, const std::string& which) {
  if (which.find('-', 1) != std::string::npos) {
    for (Player& player : game.world.players()) {
      if (connection_id(game, player) == which) return player;
    }
    throw ApiError(404, "that player has left the game, so nothing was done");
  }
  const auto slot = parse_decimal(which, kSlots - 1);
  if (!slot) throw ApiError(400, "a player is named by its connection, or by its id from 0 to 31");
  Player* player = game.world.at(static_cast<int>(*slot));
  if (player == nullptr) throw ApiError(404, "no player has that id");
  return *player;
}

std::string one_line(const JsonFields& fields, const char* name) {
  const std::string line(trim(fields.text(name, 1024)));
  if (line.empty() || line.find_first_of("\r\n") != std::string::npos)
    throw ApiError(400, std::string(name) + " takes one line of text");
  return line;
}

ApiResponse create(GameCall& call) {
  return {201, call.games.view(call.games.create(read_new_settings(call.body()), call.who))};
}

ApiResponse update(GameCall& call) {
  const GameSettings old = call.games.settings_or_blank(call.parts[0]);
  const GameSettings settings = read_replacement(call.body(), old);
  return {200, call.games.replace(call.parts[0], settings, audit(call, "update", settings.name))};
}

// An edit that changes nothing does not restart the game.
ApiResponse edit(GameCall& call) {
  const GameSettings old = call.games.settings(call.parts[0]);
  const GameSettings settings = read_edit(call.body(), old);
  if (settings.to_stored() == old.to_stored()) return show(call);
  return {200, call.games.replace(call.parts[0], settings, audit(call, "update", as_utf8(settings.name)))};
}

ApiResponse remove(GameCall& call) {
  body_with(call, {});
  const std::string name = as_utf8(call.games.settings_or_blank(call.parts[0]).name);
  call.games.remove(call.parts[0], audit(call, "delete", name));
  return {204};
}

ApiResponse restart(GameCall& call) {
  body_with(call, {});
  call.games.restart(call.parts[0], audit(call, "restart"));
  return show(call);
}

// Returns the letters, digits and underscores at the start of `text`.
std::string leading_name(std::string_view text) {
  const auto is_in_name = [](char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; };
  return {text.begin(), std::ranges::find_if_not(text, is_in_name)};
}

// Returns a console command for the audit log. Whatever follows an unknown word may be a password.
std::string without_secrets(const std::string& line) {
  std::string_view rest = line;
  const std::string_view word = take_word(rest);
  if (!is_command(word)) return leading_name(word);
  if (!equals_ignoring_case(word, "set") || rest.empty()) return line;
  const std::string_view name = take_word(rest);
  const Variable* variable = find_variable(name);
  if (variable != nullptr && !variable->is_secret()) return line;
  // Without a value, an unknown name may itself be the password.
  const std::string shown_name = variable == nullptr && rest.empty() ? "" : leading_name(name) + " ";
  return ("set " + shown_name).append(kMask);
}

ApiResponse command(GameCall& call) {
  const std::string line = one_line(JsonFields(body_with(call, {"line"})), "line");
  Reply reply;
  json::object response = call.games.change(call.parts[0], audit(call, "command", without_secrets(line)),
                                            [&](HostedGame& game) { reply = run_command(game.world, line); });
  if (reply.is_refusal) response["refused"] = true;
  return {200, std::move(response)};
}

ApiResponse say(GameCall& call) {
  const json::object body = body_with(call, {"text", "player"});
  const JsonFields fields(body);
  const std::string text = one_line(fields, "text");
  if (!fields.has("player")) return run(call, "say", text, "sayall " + text);
  const std::string which = body.at("player").is_string()
                                ? fields.text("player")
                                : std::to_string(fields.number("player", 0, kSlots - 1));
  AuditEntry entry = audit(call, "say");
  const auto tell = [&](HostedGame& game) {
    const Player& player = player_named(game, which);
    entry.detail = "to " + shown(player.name) + ": " + text;
    require_command(game, "sayid " + std::to_string(player.slot) + " " + text);
  };
  return {200, call.games.change(call.parts[0], entry, tell)};
}

ApiResponse list_variables(GameCall& call) {
  ApiResponse response;
  call.games.inspect(call.parts[0], [&](const HostedGame& game) { response.body = variables_of(game); });
  return response;
}

ApiResponse set_variable(GameCall& call) {
  const json::object body = body_with(call, {"name", "value", "help", "kind"});
  const JsonFields fields(body);
  const Variable& variable = variable_named(fields.text("name"));
  const std::string name = std::string(variable.name) + " ";
  if (!fields.has("value")) throw ApiError(400, name + "needs a value");
  const std::string value = fields.text("value");
  return run(call, "set", name + (variable.is_secret() ? std::string(kMask) : value),
             "set " + name + checked_value(variable, value));
}

ApiResponse change_maps(GameCall& call) {
  constexpr std::array<std::string_view, 4> kActions{"add", "remove", "change", "next"};
  const json::object body = body_with(call, {"action", "map"});
  const JsonFields fields(body);
  const std::string action = fields.text("action");
  if (std::ranges::count(kActions, action) == 0)
    throw ApiError(400, "action takes add, remove, change or next. Did you mean " +
                            std::string(nearest_name(action, kActions)) + "?");
  if (action == "next" && !fields.text("map").empty())
    throw ApiError(400, "the action next takes no map. To choose the map, use the action change");
  if (action == "next") return run(call, "map", action, "changemap");
  const std::string map = map_named(call.games.maps(), one_line(fields, "map"))->name;
  return run(call, "map", action + " " + map, action + "map " + map);
}

ApiResponse ban_player(GameCall& call) {
  body_with(call, {});
  json::object about{{"by", call.who}};
  call.games.inspect(call.parts[0], [&](HostedGame& game) {
    const Player& player = player_named(game, call.parts[1]);
    about["name"] = shown(player.name);
    about["ip"] = player.address;
    about["mac"] = server::normal_mac(player.mac).value_or("");
  });
  call.bans.add(admin::BanRecord::parse(JsonFields(about)), call.parts[0]);
  return {200, json::object{{"output", json::array{JsonFields(about).text("name") + " is banned"}}}};
}

ApiResponse act_on_player(GameCall& call) {
  const std::string& action = call.parts[2];
  if (action == "ban") return ban_player(call);
  if (action != "kick" && action != "move") throw ApiError(404, "a player can be given kick, ban or move");
  const json::object body = action == "move" ? body_with(call, {"team"}) : body_with(call, {});
  if (action == "move" && !JsonFields(body).has("team")) throw ApiError(400, "move takes a team: -1, 0 or 1");
  const std::string team =
      action == "move" ? std::to_string(JsonFields(body).number("team", -1, 1)) + " " : "";
  AuditEntry entry = audit(call, action);
  const auto act = [&](HostedGame& game) {
    const Player& player = player_named(game, call.parts[1]);
    entry.detail = team + shown(player.name);
    require_command(game, action + "id " + team + std::to_string(player.slot));  // kickid or moveid
  };
  return {200, call.games.change(call.parts[0], entry, act)};
}

ApiResponse read_log(GameCall& call) {
  admin::Query query = admin::parse_query(call.request.query, {"since"});
  const auto since = parse_decimal(query.contains("since") ? query["since"] : "0", INT64_MAX);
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
                             if (handle != read_log) admin::parse_query(call.request.query, {});
                             return handle(call);
                           }};
  };
  return {
      route("GET", "sessions", [](GameCall& call) { return ApiResponse{200, call.games.list()}; }),
      route("POST", "sessions", create),
      route("GET", "sessions/*", show),
      route("PUT", "sessions/*", update),
      route("PATCH", "sessions/*", edit),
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
