// Console commands that change the game, and script execution.
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

using Text = std::string_view;

// take_player(), take_map() and for_each_named() print an error if they find no match.
Player* take_player(World& world, Text& rest) {
  Player* player = world.at(take_number<int>(rest).value_or(kNobody));
  if (player == nullptr) print(world, "no player has that id. 'playerlist' shows them");
  return player;
}

std::shared_ptr<const Map> take_map(World& world, Text rest) {
  auto map = find_map(world.environment.maps, take_word(rest));
  if (!map) print(world, "there is no such map. 'maplistall' shows them");
  return map;
}

void for_each_named(World& world, Text name, const std::function<void(Player&)>& action) {
  bool is_found = false;
  for (Player& player : world.players()) {
    if (!is_same_name(player.name, name)) continue;
    is_found = true;
    action(player);
  }
  if (!is_found) print(world, "no player has that name. 'playerlist' shows them");
}

void set(World& world, Text rest) {
  const Variable* variable = find_variable(take_word(rest));
  if (variable == nullptr) return print(world, "there is no such variable. 'help' lists them");
  if (const auto why = variable->set(world.vars, rest))
    return print(world, std::string(variable->name) + " " + *why);
  if (variable->name == "sv_gameTimeLimit") world.game_time = world.vars.game_time_limit;
  if (variable->is_for_clients() && world.is_running()) world.broadcast(message_for(world.vars, *variable));
}

void go_to_map(World& world, Text rest) {
  const auto map = rest.empty() && world.is_running() ? nullptr : take_map(world, rest);
  if (world.is_running() && (map || rest.empty())) change_map(world, map);
  if (!world.is_running() && map) start_game(world, map);
}

void add_map(World& world, Text rest) {
  const auto map = take_map(world, rest);
  if (map && std::ranges::count(world.rotation.entries, map, &Rotation::Entry::map) == 0)
    world.rotation.entries.push_back({map});
}

void remove_map(World& world, Text rest) {
  const auto map = take_map(world, rest);
  if (map && map == world.map) return print(world, "that is the current map. Change it first");
  std::erase_if(world.rotation.entries, [&](const Rotation::Entry& entry) { return entry.map == map; });
}

void vote_on(World& world, Text rest) {
  const std::string word = to_lower(take_word(rest));
  if (word.empty() || world.vote_words.size() >= World::kMaxVoteWords)
    return print(world, "voteon takes a command or a variable, up to 128 in all");
  if (std::ranges::count(world.vote_words, word) == 0) world.vote_words.push_back(word);
}

void move_by_name(World& world, Text rest) {
  const auto team = take_number<int>(rest);
  if (!team) return print(world, "move takes a team (-1, 0 or 1) and a name");
  for_each_named(world, rest, [&](Player& player) { move_to_team(world, player, *team); });
}

void move_by_id(World& world, Text rest) {
  const auto team = take_number<int>(rest);
  if (!team) return print(world, "moveid takes a team (-1, 0 or 1) and a player's id, or -1 for everyone");
  if (trim(rest) == "-1") {
    for (Player& player : world.players()) move_without_flag(world, player, *team);
  } else if (Player* player = take_player(world, rest)) {
    move_without_flag(world, *player, *team);
  }
}

void ban_address(World& world, const AddressBan& ban) {
  if (ban.address.empty() || world.bans.size() >= World::kMaxBans)
    return print(world, "a ban takes an address, up to 4,096 in all");
  world.bans.push_back(ban);
}

void kick(World& world, Player& player) { remove_player(world, player, "is kicked"); }

void ban(World& world, Player& player) {
  ban_address(world, {player.name, player.address});
  remove_player(world, player, "is banned");
}

void unban(World& world, Text rest) {
  const size_t index = take_number<size_t>(rest).value_or(SIZE_MAX);
  if (index >= world.bans.size()) return print(world, "there is no such ban. 'banlist' shows them");
  world.bans.erase(world.bans.begin() + static_cast<ptrdiff_t>(index));
}

void force_spawn(World& world, Text rest) {
  Player* player = take_player(world, rest);
  const auto x = take_number<float>(rest);
  const auto y = take_number<float>(rest);
  const int primary = take_number<int>(rest).value_or(kSmg);
  const int secondary = take_number<int>(rest).value_or(kKnives);
  if (player == nullptr) return;
  if (!x || !y || !std::isfinite(*x + *y) || !is_primary(primary) || !is_secondary(secondary) ||
      !player->is_on_a_team())
    return print(world,
                 "forceplayerspawn takes the id of a player on a team, x, y, a weapon (0 to 7) and a "
                 "secondary (10 to 13)");
  world.broadcast(
      spawn(world, *player, {*x, *y, 0}, static_cast<WeaponId>(primary), static_cast<WeaponId>(secondary)));
}

template <Team Scorer>
void score_for(World& world, Player& player) {
  set_flag(world, 1 - Scorer, -3, player.slot);  // "carried", so that clients count a capture
  capture(world, Scorer, player);
}

template <Team Owner>
void return_flag(World& world, Player& player) {
  set_flag(world, Owner, Flag::kOnTheGround, player.slot);
  set_flag(world, Owner, Flag::kHome, player.slot);
}

void restart(World& world, Text /*rest*/) {
  const auto map = world.map;
  if (map && !is_playable(*map, static_cast<Mode>(world.vars.game_type)))
    return print(world, "this map does not suit the new mode. Change it first");
  stop_game(world);
  if (map) start_game(world, map);
}

void execute(World& world, Text rest) {
  const std::string name(take_word(rest));
  if (world.is_in_script) return print(world, "an executed script cannot execute another");
  const auto& read_script = world.environment.read_script;
  const auto script = read_script && is_plain_name(name) ? read_script(name) : std::nullopt;
  if (!script) return print(world, "there is no such script");
  world.is_in_script = true;
  run_script(world, *script);
  world.is_in_script = false;
}

template <void (*Action)(World&, Player&)>
void by_id(World& world, Text rest) {
  if (Player* player = take_player(world, rest)) Action(world, *player);
}

template <void (*Action)(World&, Player&)>
void by_name(World& world, Text rest) {
  for_each_named(world, rest, [&](Player& player) { Action(world, player); });
}

template <void (*Action)(World&, Player&)>
void to_all(World& world, Text /*rest*/) {
  for (Player& player : world.players()) Action(world, player);
}

void make_spectator(World& world, Player& player) { move_to_team(world, player, kSpectator); }

void say_by_id(World& world, Text rest) {
  if (const Player* player = take_player(world, rest)) say_to(world, *player, rest);
}

struct ConsoleCommand {
  Text name;
  void (*run)(World&, Text rest);
};

constexpr auto kCommands = std::to_array<ConsoleCommand>({
    {"set", set},
    {"dedicate", go_to_map},
    {"changemap", go_to_map},
    {"addmap", add_map},
    {"removemap", remove_map},
    {"voteon", vote_on},
    {"novote", [](World& world, Text) { world.vote_words.clear(); }},
    {"sayall", say_to_all},
    {"sayid", say_by_id},
    {"move", move_by_name},
    {"moveid", move_by_id},
    {"allwatch", to_all<make_spectator>},
    {"kick", by_name<kick>},
    {"kickid", by_id<kick>},
    {"ban", by_name<ban>},
    {"banid", by_id<ban>},
    {"banip",
     [](World& world, Text rest) { ban_address(world, {"MANUAL-BAN", std::string(take_word(rest))}); }},
    {"unban", unban},
    {"nuke", by_name<nuke_player>},
    {"nukeid", by_id<nuke_player>},
    {"nukeall", to_all<nuke_player>},
    {"forceplayerspawn", force_spawn},
    {"blueTeamScore", by_id<score_for<kBlue>>},
    {"redTeamScore", by_id<score_for<kRed>>},
    {"blueFlagReturn", by_id<return_flag<kBlue>>},
    {"redFlagReturn", by_id<return_flag<kRed>>},
    {"restart", restart},
    {"quit", [](World& world, Text) { stop_game(world); }},
    {"execute", execute},
});

void help(World& world) {
  std::string names = "commands:";
  for (const ConsoleCommand& command : kCommands) names.append(" ").append(command.name);
  print(world, names);
  print(world,
        "reports: info playerlist playerinfo playersinfo maplist maplistall mapinfos banlist listbluespawns "
        "listredspawns");
  for (const Variable& variable : all_variables())
    print(world, std::string(variable.name) + " " + variable.format(world.vars));
}

}  // namespace

void run_command(World& world, std::string_view line) {
  const Text word = take_word(line);
  const auto* command = std::ranges::find_if(
      kCommands, [&](const ConsoleCommand& entry) { return equals_ignoring_case(entry.name, word); });
  if (command != kCommands.end()) return command->run(world, line);
  if (equals_ignoring_case(word, "help")) return help(world);
  if (!word.empty() && !run_report_command(world, to_lower(word), line))
    print(world, "there is no such command. 'help' lists them");
}

void run_script(World& world, std::string_view lines) {
  const char separator = lines.find('\n') == Text::npos ? '\r' : '\n';
  while (!lines.empty()) {
    std::string line(trim(take_until(lines, separator)));
    std::ranges::replace(line, '\t', ' ');
    if (equals_ignoring_case(line, "endscript")) return;
    // Replace ^1 to ^9 with the colour codes, which are bytes 1 to 9.
    for (size_t at = 0; at + 1 < line.size(); ++at) {
      if (line[at] == '^' && line[at + 1] >= '1' && line[at + 1] <= '9')
        line.replace(at, 2, 1, static_cast<char>(line[at + 1] - '0'));
    }
    if (!line.starts_with("//")) run_command(world, line);
  }
}

void print(World& world, const std::string& line) {
  if (world.environment.print) world.environment.print(line);
  const std::string shown = printf_safe(">> " + line).substr(0, GameMessage::kMaxSize - 1);
  for (const Player& player : world.players()) {
    if (player.is_admin)
      world.send(player, GameMessage(Id::kConsole, shown.size() + 1).copy(0, bytes_of(shown)));
  }
}

}  // namespace relan::babo
