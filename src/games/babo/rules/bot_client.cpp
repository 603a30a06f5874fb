#include "games/babo/rules/bot_client.h"

namespace relan::babo {
namespace {

constexpr float kSpeed = 3;  // cells a second
constexpr float kSightRange = 7;

// Breadth-first search. Returns the centre of the next cell on a shortest path, `goal` if it is in the same
// cell as `here`, or `here` if `goal` is unreachable.
Vec next_waypoint(const Map& map, Vec here, Vec goal) {
  using Cell = std::array<int, 2>;
  const Cell start{truncated(here.x), truncated(here.y)};
  std::vector<Cell> reached{{truncated(goal.x), truncated(goal.y)}};
  if (reached.front() == start) return goal;
  if (map.is_wall(reached.front()[0], reached.front()[1])) return here;
  std::vector<bool> is_seen(map.cells.size());
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto [x, y] = reached[i];
    for (const Cell next : {Cell{x + 1, y}, Cell{x - 1, y}, Cell{x, y + 1}, Cell{x, y - 1}}) {
      if (next == start) return {static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F};
      if (map.is_wall(next[0], next[1])) continue;
      auto seen = is_seen[static_cast<size_t>(next[1]) * static_cast<size_t>(map.width) +
                          static_cast<size_t>(next[0])];
      if (!seen) reached.push_back(next);
      seen = true;
    }
  }
  return here;
}

}  // namespace

void BotClient::run_frame() {
  ++frame_;
  if (!client.is_in_game() || client.round != Round::kPlaying) return;
  GameClient::PlayerView& me = client.players[client.slot];
  if (me.is_alive) {
    next_request_ = frame_ + 30;
    walk(me);
    if (frame_ % 4 == 0) shoot(me);
  } else if (frame_ >= next_request_) {
    next_request_ = frame_ + 30;
    waypoint_.reset();
    if (me.team == kSpectator) client.send(client.own(Id::kTeam).byte(1, kAnyTeam));
    const WeaponId weapon = random_.integer(0, 2) == 0 ? kSmg : kChainGun;
    client.send(client.own(Id::kSpawnRequest).byte(1, weapon).byte(2, kKnives).text(3, 7, "skin10"));
  }
}

const GameClient::PlayerView* BotClient::nearest_enemy(Vec here) const {
  const Team own = client.players.at(client.slot).team;
  const GameClient::PlayerView* nearest = nullptr;
  for (const auto& [slot, other] : client.players) {
    if (slot == client.slot || !other.is_alive || (is_team_mode(client.mode) && other.team == own)) continue;
    if (nearest == nullptr ||
        squared_distance(other.position, here) < squared_distance(nearest->position, here))
      nearest = &other;
  }
  return nearest;
}

Vec BotClient::choose_goal(const GameClient::PlayerView& me) {
  const GameClient::PlayerView* enemy = nearest_enemy(me.position);
  // Near an enemy the bot wanders, because bots crowded on one spot hit only their teammates.
  const std::vector<Vec>& spawns = client.map->spawns;
  const bool chases = enemy != nullptr && length(enemy->position - me.position) > 3;
  if (spawns.empty()) return me.position;
  const Vec fight = chases ? enemy->position : spawns[static_cast<size_t>(random_.next()) % spawns.size()];
  if (client.mode != Mode::kCaptureTheFlag) return fight;
  const size_t own = me.team == kRed ? 1 : 0;
  const Flag& enemy_flag = client.flags[1 - own];
  if (client.flags[own].state == Flag::kOnTheGround) return client.flags[own].position;
  if (enemy_flag.state == client.slot) return client.map->pods[own];
  if (enemy_flag.state == Flag::kHome) return client.map->pods[1 - own];
  return enemy_flag.state == Flag::kOnTheGround ? enemy_flag.position : fight;
}

void BotClient::walk(GameClient::PlayerView& me) {
  if (!waypoint_) waypoint_ = next_waypoint(*client.map, me.position, choose_goal(me));
  const Vec direction = at_height(*waypoint_ - me.position, 0);
  const bool arrives = length(direction) <= kSpeed * kDt;
  const Vec velocity = arrives ? Vec() : unit(direction) * kSpeed;
  me.position = at_height(arrives ? *waypoint_ : me.position + velocity * kDt, kPlayerRadius);
  if (arrives) waypoint_.reset();
  if (frame_ % 2 != 0) return;
  // Fields: frame, position, velocity, aim point, connection ID, camera height.
  GameMessage report = client.own(Id::kPosition);
  report.dword(4, frame_).words(8, me.position, 100).bytes(14, velocity, 10);
  client.send(report.words(18, me.position + velocity, 100).dword(24, client.connection).dword(28, 7));
}

void BotClient::shoot(const GameClient::PlayerView& me) {
  const GameClient::PlayerView* enemy = nearest_enemy(me.position);
  if (enemy == nullptr || length(enemy->position - me.position) > kSightRange ||
      !is_clear(*client.map, me.position, enemy->position))
    return;
  const Vec direction = rotate(unit(at_height(enemy->position - me.position, 0)), random_.real(-8, 8), kUp);
  client.send(client.own(Id::kShoot).byte(1, kSmg).words(4, me.position, 100).words(10, direction, 100));
}

}  // namespace relan::babo
