// Read-only console commands.
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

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
  return world.vars.game_name + ": " + kModes[static_cast<size_t>(world.mode)] + " on " + world.map->name +
         ", " + to_string(std::ranges::distance(world.players())) + "/" + to_string(world.vars.max_player) +
         " players, blue " + to_string(world.scores[kBlue]) + ", red " + to_string(world.scores[kRed]) +
         ", " + to_string(truncated(world.game_time)) + " s left, frame " + to_string(world.frame) +
         (world.drops.summary().empty() ? "" : "; dropped:" + world.drops.summary());
}

bool report_maps(World& world, std::string_view command) {
  if (command == "maplist" || command == "mapinfos") {
    for (const auto& entry : world.rotation.entries)
      print(world, command == "maplist" ? entry.map->name : describe(*entry.map));
  } else if (command == "maplistall") {
    for (const auto& map : world.environment.maps) print(world, map->name);
  } else if (command != "listbluespawns" && command != "listredspawns") {
    return false;
  } else if (world.is_running()) {
    for (const Vec point : world.map->team_spawns[command == "listbluespawns" ? 0 : 1])
      print(world, to_string(point.x) + " " + to_string(point.y));
  }
  return true;
}

}  // namespace

bool run_report_command(World& world, std::string_view command, std::string_view rest) {
  if (command == "info") {
    print(world, describe(world));
  } else if (command == "playerlist" || command == "playersinfo") {
    for (const Player& player : world.players()) print(world, describe(player, command == "playersinfo"));
  } else if (command == "playerinfo") {
    const Player* player = world.at(take_number<int>(rest).value_or(kNobody));
    print(world,
          player == nullptr ? "no player has that id. 'playerlist' shows them" : describe(*player, true));
  } else if (command == "banlist") {
    for (size_t i = 0; i < world.bans.size(); ++i)
      print(world, to_string(i) + " " + world.bans[i].name + " " + world.bans[i].address);
  } else {
    return report_maps(world, command);
  }
  return true;
}

}  // namespace relan::babo
