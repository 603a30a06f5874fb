// Capture-the-flag rules. Flags are indexed by the team that owns them.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

// Applies at most one pickup, return or capture per frame.
void update_flag(World& world, Team team) {
  const auto own = static_cast<size_t>(team);
  const Flag& flag = world.flags[own];
  if (flag.state >= 0) return;
  const bool is_home = flag.state == Flag::kHome;
  const Vec position = is_home ? world.map->pods[own] : flag.position;
  // As in the original game, a dropped blue flag has twice the usual pickup radius.
  const float radius = !is_home && team == kBlue ? 0.5F : 0.25F;
  for (Player& player : world.players()) {
    const bool is_there = squared_distance(position, at_height(player.now.position, 0)) <= radius * radius;
    if (!player.is_alive() || !player.is_on_a_team() || !is_there) continue;
    if (player.team != team) {
      ++player.stats.flag_attempts;
      return set_flag(world, own, player.slot, player.slot);
    }
    if (!is_home) {
      ++player.stats.returns;
      return set_flag(world, own, Flag::kHome, player.slot);
    }
    if (world.flags[1 - own].state == player.slot) return capture(world, team, player);
  }
}

}  // namespace

void update_flags(World& world) {
  update_flag(world, kBlue);
  update_flag(world, kRed);
}

void set_flag(World& world, size_t flag, int state, int slot) {
  world.flags[flag].state = state;
  world.broadcast(GameMessage(Id::kFlagChange).byte(0, flag).byte(1, state).byte(2, slot));
}

void capture(World& world, Team team, Player& player) {
  const auto own = static_cast<size_t>(team);
  set_flag(world, 1 - own, Flag::kHome, player.slot);
  ++player.stats.score;
  world.scores[own] = ++world.wins[own];
}

void drop_flag(World& world, const Player& player, bool silently) {
  for (size_t number = 0; number < world.flags.size(); ++number) {
    Flag& flag = world.flags[number];
    if (flag.state != player.slot) continue;
    flag = {Flag::kOnTheGround, at_height(player.now.position, 0)};
    if (!silently) world.broadcast(GameMessage(Id::kFlagDropped).byte(0, number).reals(4, flag.position));
  }
}

}  // namespace relan::babo
