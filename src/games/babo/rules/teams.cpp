// Team selection and automatic balancing.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

std::vector<Player*> members_of(World& world, Team team) {
  std::vector<Player*> members;
  for (Player& player : world.players()) {
    if (player.team == team) members.push_back(&player);
  }
  return members;
}

int size_of_team(World& world, Team team) {
  return static_cast<int>(std::ranges::count(world.players(), team, &Player::team));
}

Team choose_team(World& world, const Player& player) {
  const auto strength = [&](Team team) {
    return std::pair(size_of_team(world, team) - (player.team == team ? 1 : 0),
                     world.scores[static_cast<size_t>(team)]);
  };
  if (strength(kBlue) != strength(kRed)) return strength(kBlue) < strength(kRed) ? kBlue : kRed;
  return world.random.next() % 2 == 0 ? kBlue : kRed;
}

// Returns whether the player's team changed.
bool assign(World& world, Player& player, int requested) {
  player.spawn_slot = kNobody;
  const Team team = requested == kAnyTeam ? choose_team(world, player) : to_team(requested);
  if (team == player.team) return false;
  die(world, player);
  player.team = team;
  return true;
}

void announce(World& world, const Player& player) {
  world.broadcast(GameMessage(Id::kTeam).byte(0, player.slot).byte(1, player.team));
}

// Picks the player with the least play time, except the flag carrier. Ties go to the highest slot.
Player& choose_to_move(const std::vector<Player*>& members, int carrier) {
  Player* chosen = members.back()->slot == carrier ? members[members.size() - 2] : members.back();
  for (size_t i = members.size(); i-- > 0;) {
    if (members[i]->slot != carrier && members[i]->stats.play_time < chosen->stats.play_time)
      chosen = members[i];
  }
  return *chosen;
}

}  // namespace

void handle_team_request(World& world, Player& player, FieldReader fields) {
  const bool has_played = player.is_on_a_team() && player.stats.play_time > 0.0001F;
  if (!assign(world, player, fields.byte(1))) return;
  if (has_played) clear_stats(player);
  announce(world, player);
}

void move_to_team(World& world, Player& player, int requested) {
  assign(world, player, requested);
  announce(world, player);
}

void move_without_flag(World& world, Player& player, int requested) {
  drop_flag(world, player, /*silently=*/true);
  move_to_team(world, player, requested);
}

// As in the original game, the candidates are not refreshed between moves, so one player is often moved
// repeatedly.
void balance_teams(World& world) {
  float& timer = world.balance_timer;
  if (!world.has_teams() || !world.vars.auto_balance) {
    timer = 0;
    return;
  }
  const int gap = size_of_team(world, kBlue) - size_of_team(world, kRed);
  if (timer == 0 && std::abs(gap) >= 2) {
    timer = static_cast<float>(world.vars.auto_balance_time);
    return world.broadcast(GameMessage(Id::kBalanceWarning));
  }
  if (timer > 0) timer -= kDt;
  if (timer >= 0) return;
  timer = 0;
  const Team smaller = gap > 0 ? kRed : kBlue;
  const std::vector<Player*> members = members_of(world, gap > 0 ? kBlue : kRed);
  for (int left = std::abs(gap) - 1; left > 0; --left)
    move_to_team(world, choose_to_move(members, world.flags[static_cast<size_t>(smaller)].state), smaller);
}

}  // namespace relan::babo
