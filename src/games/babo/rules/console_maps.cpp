// Console commands that start and stop the game, and change its maps.
#include "core/bytes/spelling.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

using MapPointer = std::shared_ptr<const Map>;

template <Reply (*Action)(World&, const MapPointer&)>
Reply with_map(World& world, std::string_view rest) {
  const std::string_view name = take_word(rest);
  if (name.empty()) return Reply::refusal("that command takes a map. 'maplistall' shows them");
  if (const auto map = find_map(world.environment.maps, name)) return Action(world, map);
  return Reply::refusal("there is no map '" + printable(name) + "'. " +
                        suggest_map(world.environment.maps, name));
}

// A null `map` selects the next one in the rotation.
Reply go_to(World& world, const MapPointer& map) {
  if (map && !is_playable(*map, static_cast<Mode>(world.vars.game_type)))
    return Reply::refusal(map->name +
                          " cannot be played in this mode. It needs a spawn point, and for CTF both flags");
  if (!world.is_running()) {
    start_game(world, map);
    return {"the game has started on " + map->name};
  }
  change_map(world, map);
  const MapPointer& next = world.rotation.next;
  return {next == world.map ? next->name + " starts again in 10 s"
                            : "the map changes to " + next->name + " in 10 s"};
}

Reply go_to_map(World& world, std::string_view rest) {
  return rest.empty() && world.is_running() ? go_to(world, nullptr) : with_map<go_to>(world, rest);
}

Reply add_map(World& world, const MapPointer& map) {
  if (std::ranges::count(world.rotation.entries, map, &Rotation::Entry::map) > 0)
    return {map->name + " is already in the rotation"};
  world.rotation.entries.push_back({map});
  return {map->name + " is added to the rotation"};
}

Reply remove_map(World& world, const MapPointer& map) {
  if (map == world.map) return Reply::refusal("that is the current map. Change it first");
  const size_t removed =
      std::erase_if(world.rotation.entries, [&](const Rotation::Entry& entry) { return entry.map == map; });
  return {map->name + (removed > 0 ? " is removed from the rotation" : " was not in the rotation")};
}

Reply restart(World& world, std::string_view /*rest*/) {
  const auto map = world.map;
  if (!map) return Reply::refusal("the game is stopped. Start it with 'dedicate MAP'");
  if (!is_playable(*map, static_cast<Mode>(world.vars.game_type)))
    return Reply::refusal("this map does not suit the new mode. Change it first");
  stop_game(world);
  start_game(world, map);
  return {"the game has restarted on " + map->name};
}

Reply quit(World& world, std::string_view /*rest*/) {
  stop_game(world);
  return {"the game is stopped. Start it with 'dedicate MAP'"};
}

constexpr auto kMapCommands = std::to_array<ConsoleCommand>({
    {"dedicate", go_to_map},
    {"changemap", go_to_map},
    {"addmap", with_map<add_map>},
    {"removemap", with_map<remove_map>},
    {"restart", restart},
    {"quit", quit},
});

}  // namespace

std::span<const ConsoleCommand> map_commands() { return kMapCommands; }

std::string suggest_map(const MapList& maps, std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto& map : maps) names.emplace_back(map->name);
  return "Did you mean " + std::string(nearest_name(name, names)) + "?";
}

}  // namespace relan::babo
