// Describes a running game in the admin API's JSON.
#include <fmt/core.h>

#include "games/babo/admin/game_registry.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

json::object view_of(const HostedGame& game, const Player& player) {
  json::object view{{"id", player.slot},
                    {"connection", connection_id(game, player)},
                    {"netId", player.connection},
                    {"name", shown(player.name)},
                    {"remote", player.address},
                    {"team", static_cast<int>(player.team)},
                    {"score", player.stats.score},
                    {"kills", player.stats.kills},
                    {"deaths", player.stats.deaths},
                    {"ping", std::max(player.ping.last, 0) * 33}};  // frames to milliseconds
  if (!player.mac.empty()) view["mac"] = shown(player.mac);
  if (player.is_admin) view["admin"] = true;
  return view;
}

json::object status_of(const HostedGame& game, const json::object& settings, size_t players) {
  const World& world = game.world;
  const auto following = following_map(world);
  json::object status{
      {"name", shown(world.vars.game_name)},
      {"map", world.map ? shown(world.map->name) : ""},
      {"nextMap",
       world.rotation.next && world.rotation.countdown > 0 ? shown(world.rotation.next->name) : ""},
      {"followingMap", following ? shown(following->name) : ""},
      {"gameType", static_cast<int>(world.mode)},
      {"roundState", static_cast<int>(world.round)},
      {"players", players},
      {"maxPlayers", world.vars.max_player},
      {"port", game.port},
      {"passworded", !world.vars.password.empty()},
      {"public", world.vars.game_public},
      {"blueScore", world.scores[kBlue]},
      {"redScore", world.scores[kRed]},
      {"blueWin", world.wins[kBlue]},
      {"redWin", world.wins[kRed]},
      {"gameTimeLimit", world.vars.game_time_limit},
      {"gameTimeLeft", world.game_time},
      {"roundTimeLeft", world.round_time},
      {"rotation", settings.at("maps")},
      {"voteOn", settings.at("voteOn")}};
  if (const auto& vote = world.vote) {
    status["vote"] = {
        {"from", shown(vote->caller)}, {"what", shown(vote->text)},   {"yes", vote->yes}, {"no", vote->no},
        {"voters", vote->voters},      {"remaining", vote->remaining}};
  }
  return status;
}

}  // namespace

std::string shown(std::string_view text) { return as_utf8(strip_colours(text)); }

std::string connection_id(const HostedGame& game, const Player& player) {
  return fmt::format("{:016x}-{}", game.run_id, player.connection);
}

json::object view_of(HostedGame& game) {
  json::array players;
  for (const Player& player : game.world.players()) players.push_back(view_of(game, player));
  const json::object settings = GameSettings::of(game).to_shown();
  return {
      {"settings", settings}, {"status", status_of(game, settings, players.size())}, {"players", players}};
}

json::array variables_of(const HostedGame& game) {
  constexpr std::array kKinds{"bool", "int", "float", "string"};
  const Variables defaults;
  json::array all;
  for (const Variable& variable : all_variables()) {
    const std::string value = variable.is_secret() ? "" : as_utf8(value_of(variable, game.world.vars));
    all.push_back(json::object{{"name", variable.name},
                               {"help", "default: " + variable.format(defaults)},
                               {"kind", kKinds.at(variable.member.index())},
                               {"value", value}});
  }
  return all;
}

json::array log_of(const HostedGame& game, uint64_t since) {
  json::array lines;
  for (const auto& [seq, at, text] : game.log) {
    if (seq <= since) continue;
    lines.push_back({{"seq", seq}, {"at", admin::timestamp(at)}, {"level", "info"}, {"text", shown(text)}});
  }
  return lines;
}

}  // namespace relan::babo
