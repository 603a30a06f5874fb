// Read-only console commands.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

using std::to_string;

std::string describe(const Player& player, bool in_full) {
  constexpr std::array<const char*, 3> kTeams{"spectator", "blue", "red"};
  const std::string brief = to_string(player.slot) + " " + player.name + " (" + player.address + "), " +
                            kTeams[static_cast<size_t>(player.team + 1)];
  const Stats& stats = player.stats;
  return !in_full ? brief
                  : brief + ", score " + to_string(stats.score) + ", kills " + to_string(stats.kills) +
                        ", deaths " + to_string(stats.deaths) + ", returns " + to_string(stats.returns) +
                        ", ping " + to_string(std::max(player.ping.last, 0) * 33) + " ms";
}

std::string describe(const Map& map) {
  return map.name + ": " + to_string(map.width) + " by " + to_string(map.height) + ", area " +
         to_string(map.area()) + ", " + to_string(map.spawns.size()) + " spawns" +
         (map.has_pods() ? ", flags" : "");
}

std::string describe(World& world) {
  constexpr std::array<const char*, 4> kModes{"deathmatch", "team deathmatch", "capture the flag",
                                              "Champion"};
  if (!world.is_running()) return "no game is running. Start one with 'dedicate MAP'";
  const std::string time =
      world.vars.game_time_limit == 0 ? "no time limit" : to_string(truncated(world.game_time)) + " s left";
  return world.vars.game_name + ": " + kModes[static_cast<size_t>(world.mode)] + " on " + world.map->name +
         ", " + to_string(std::ranges::distance(world.players())) + "/" + to_string(world.vars.max_player) +
         " players, blue " + to_string(world.scores[kBlue]) + ", red " + to_string(world.scores[kRed]) +
         ", " + time + ", frame " + to_string(world.frame) +
         (world.drops.summary().empty() ? "" : "; dropped:" + world.drops.summary());
}

template <bool InFull>
Reply list_players(World& world, std::string_view /*rest*/) {
  for (const Player& player : world.players()) print(world, describe(player, InFull));
  return {world.players().empty() ? "there are no players" : ""};
}

Reply show_player(World& world, std::string_view rest) {
  const Player* player = take_player(world, rest);
  return player == nullptr ? no_such_player() : Reply{describe(*player, true)};
}

template <bool InFull>
Reply list_rotation(World& world, std::string_view /*rest*/) {
  for (const auto& entry : world.rotation.entries)
    print(world, InFull ? describe(*entry.map) : entry.map->name);
  return {world.rotation.entries.empty() ? "the rotation is empty" : ""};
}

Reply list_all_maps(World& world, std::string_view /*rest*/) {
  for (const auto& map : world.environment.maps) print(world, map->name);
  return {};
}

Reply list_bans(World& world, std::string_view /*rest*/) {
  for (size_t i = 0; i < world.bans.size(); ++i)
    print(world, to_string(i) + " " + world.bans[i].name + " " + world.bans[i].address);
  return {world.bans.empty() ? "this game has no bans of its own" : ""};
}

template <Team Owner>
Reply list_spawns(World& world, std::string_view /*rest*/) {
  if (!world.is_running()) return {describe(world)};
  const auto& points = world.map->team_spawns[Owner];
  for (const Vec point : points) print(world, to_string(point.x) + " " + to_string(point.y));
  return {points.empty() ? "this map has no spawn points for that team" : ""};
}

Reply show_game(World& world, std::string_view /*rest*/) {
  print(world, describe(world));
  return {};
}

constexpr auto kReportCommands = std::to_array<ConsoleCommand>({
    {"info", show_game},
    {"playerlist", list_players<false>},
    {"playerinfo", show_player},
    {"playersinfo", list_players<true>},
    {"maplist", list_rotation<false>},
    {"maplistall", list_all_maps},
    {"mapinfos", list_rotation<true>},
    {"banlist", list_bans},
    {"listbluespawns", list_spawns<kBlue>},
    {"listredspawns", list_spawns<kRed>},
});

}  // namespace

std::span<const ConsoleCommand> report_commands() { return kReportCommands; }

}  // namespace relan::babo
