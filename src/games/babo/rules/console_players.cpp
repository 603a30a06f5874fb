// Console commands that act on players: chat, teams, kicks, bans, spawns and flags.
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

using Text = std::string_view;
// Prints what it has done. May remove the player.
using PlayerAction = std::function<void(World&, Player&)>;

Reply for_id(World& world, Text rest, const PlayerAction& action) {
  Player* player = take_player(world, rest);
  if (player == nullptr) return no_such_player();
  action(world, *player);
  return {};
}

Reply for_name(World& world, Text name, const PlayerAction& action) {
  bool is_found = false;
  for (Player& player : world.players()) {
    if (!is_same_name(player.name, name)) continue;
    is_found = true;
    action(world, player);
  }
  return is_found ? Reply() : Reply::refusal("no player has that name. 'playerlist' shows them");
}

Reply for_everyone(World& world, Text /*rest*/, const PlayerAction& action) {
  for (Player& player : world.players()) action(world, player);
  return {world.players().empty() ? "there are no players" : ""};
}

template <Reply (*Select)(World&, Text, const PlayerAction&), void (*Action)(World&, Player&)>
Reply act(World& world, Text rest) {
  return Select(world, rest, Action);
}

std::optional<Reply> check_chat(Text text) {
  if (!text.empty() && text.size() <= kMaxServerChat) return std::nullopt;
  return Reply::refusal("a chat line takes 1 to " + std::to_string(kMaxServerChat) + " bytes");
}

Reply say_all(World& world, Text rest) {
  if (const auto refusal = check_chat(rest)) return *refusal;
  say_to_all(world, printf_safe(rest));
  return {};
}

Reply say_by_id(World& world, Text rest) {
  const Player* player = take_player(world, rest);
  if (player == nullptr) return no_such_player();
  if (const auto refusal = check_chat(rest)) return *refusal;
  say_to(world, *player, rest);
  return {"to " + player->name + ": " + printf_safe(rest)};
}

std::optional<int> take_team(Text& rest) {
  const auto team = take_number<int>(rest);
  return team && *team >= kSpectator && *team <= kAnyTeam ? team : std::nullopt;
}

PlayerAction mover(void (*move)(World&, Player&, int), int team) {
  return [move, team](World& world, Player& player) {
    constexpr std::array kPlaces{" is a spectator", " is on the blue team", " is on the red team"};
    move(world, player, team);
    print(world, player.name + kPlaces[static_cast<size_t>(player.team + 1)]);
  };
}

Reply move_by_name(World& world, Text rest) {
  const auto team = take_team(rest);
  if (!team) return Reply::refusal("move takes a team (-1, 0 or 1) and a name");
  return for_name(world, rest, mover(move_to_team, *team));
}

Reply move_by_id(World& world, Text rest) {
  const auto team = take_team(rest);
  if (!team) return Reply::refusal("moveid takes a team (-1, 0 or 1) and a player's id, or -1 for everyone");
  return (trim(rest) == "-1" ? for_everyone : for_id)(world, rest, mover(move_without_flag, *team));
}

Reply all_watch(World& world, Text rest) {
  return for_everyone(world, rest, mover(move_to_team, kSpectator));
}

void kick(World& world, Player& player) { remove_player(world, player, "is kicked"); }

// Returns false if the list is full. A duplicate is not added, or 'unban' would leave the ban in force.
bool add_ban(World& world, const AddressBan& ban) {
  if (std::ranges::count(world.bans, ban.address, &AddressBan::address) > 0) return true;
  if (world.bans.size() >= World::kMaxBans) return false;
  world.bans.push_back(ban);
  return true;
}

void ban(World& world, Player& player) {
  const bool is_added = add_ban(world, {player.name, player.address});
  remove_player(world, player, is_added ? "is banned" : "is only kicked, because there are 4,096 bans");
}

Reply ban_address(World& world, Text rest) {
  const Text word = take_word(rest);
  const auto& normal = world.environment.normal_address;
  const std::string address = normal ? normal(word) : std::string(word);
  if (address.empty())
    return Reply::refusal("banip takes one address, such as 192.0.2.7. The admin page can ban a network");
  if (!add_ban(world, {"MANUAL-BAN", address}))
    return Reply::refusal("there are 4,096 bans. Lift some with 'unban'");
  for (Player& player : world.players()) {
    if (player.address == address) remove_player(world, player, "is banned");
  }
  return {address + " is banned from this game"};
}

Reply unban(World& world, Text rest) {
  const size_t index = take_number<size_t>(rest).value_or(SIZE_MAX);
  if (index >= world.bans.size()) return Reply::refusal("there is no such ban. 'banlist' shows them");
  const std::string address = world.bans[index].address;
  std::erase_if(world.bans, [&](const AddressBan& one) { return one.address == address; });
  return {address + " is no longer banned from this game"};
}

void nuke(World& world, Player& player) {
  nuke_player(world, player);
  print(world, player.name + (player.is_on_a_team() ? " is nuked" : " is a spectator, and is not nuked"));
}

Reply force_spawn(World& world, Text rest) {
  Player* player = take_player(world, rest);
  const auto x = take_number<float>(rest);
  const auto y = take_number<float>(rest);
  const int primary = rest.empty() ? kSmg : take_number<int>(rest).value_or(-1);
  const int secondary = rest.empty() ? kKnives : take_number<int>(rest).value_or(-1);
  if (player == nullptr) return no_such_player();
  if (!x || !y || !std::isfinite(*x + *y) || !is_primary(primary) || !is_secondary(secondary) ||
      !player->is_on_a_team())
    return Reply::refusal(
        "forceplayerspawn takes the id of a player on a team, x, y, a weapon (0 to 7) and a secondary (10 to "
        "13)");
  world.broadcast(
      spawn(world, *player, {*x, *y, 0}, static_cast<WeaponId>(primary), static_cast<WeaponId>(secondary)));
  return {player->name + " has spawned"};
}

template <Team Scorer>
void score_for(World& world, Player& player) {
  set_flag(world, 1 - Scorer, -3, player.slot);  // "carried", so that clients count a capture
  capture(world, Scorer, player);
  print(world, player.name + " scores for " + (Scorer == kBlue ? "blue" : "red"));
}

template <Team Owner>
void return_flag(World& world, Player& player) {
  set_flag(world, Owner, Flag::kOnTheGround, player.slot);
  set_flag(world, Owner, Flag::kHome, player.slot);
  print(world, player.name + " returns the " + (Owner == kBlue ? "blue" : "red") + " flag");
}

constexpr auto kPlayerCommands = std::to_array<ConsoleCommand>({
    {"sayall", say_all},
    {"sayid", say_by_id},
    {"move", move_by_name},
    {"moveid", move_by_id},
    {"allwatch", all_watch},
    {"kick", act<for_name, kick>},
    {"kickid", act<for_id, kick>},
    {"ban", act<for_name, ban>},
    {"banid", act<for_id, ban>},
    {"banip", ban_address},
    {"unban", unban},
    {"nuke", act<for_name, nuke>},
    {"nukeid", act<for_id, nuke>},
    {"nukeall", act<for_everyone, nuke>},
    {"forceplayerspawn", force_spawn},
    {"blueTeamScore", act<for_id, score_for<kBlue>>},
    {"redTeamScore", act<for_id, score_for<kRed>>},
    {"blueFlagReturn", act<for_id, return_flag<kBlue>>},
    {"redFlagReturn", act<for_id, return_flag<kRed>>},
});

}  // namespace

std::span<const ConsoleCommand> player_commands() { return kPlayerCommands; }

Player* take_player(World& world, std::string_view& rest) {
  return world.at(take_number<int>(rest).value_or(kNobody));
}

Reply no_such_player() { return Reply::refusal("no player has that id. 'playerlist' shows them"); }

}  // namespace relan::babo
