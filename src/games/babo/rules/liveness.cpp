// Pings, and the timeouts for players who are slow, idle or unresponsive.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

constexpr int kPingInterval = 30;       // frames
constexpr int kPingTimeout = 300;       // frames
constexpr int kPasswordTimeout = 300;   // frames
constexpr float kChecksumTimeout = 10;  // seconds

void step_ping(World& world, Player& player) {
  Ping& ping = player.ping;
  if (!ping.is_awaited && ping.age >= kPingInterval) {
    ping.age = 0;
    ping.is_awaited = true;
    return world.send(player, GameMessage(Id::kPing).byte(0, player.slot));
  }
  if (ping.is_awaited) ping.last = std::max(ping.last, ping.age);
  // While a pong is overdue, hold the player at the last reported position and postpone its updates.
  if (ping.is_awaited && ping.age > kPingInterval) {
    player.now = {player.to.position, player.to.velocity, player.to.aim, player.now.frame};
    player.frames_since_batch = 0;
  }
  if (ping.age++ > kPingTimeout && ping.is_awaited)
    remove_player(world, player, "does not answer, and is removed");
}

void check_player(World& world, Player& player) {
  const Variables& vars = world.vars;
  Ping& ping = player.ping;
  // ping.last is in frames of 33 ms.
  const bool is_high = ping.grace <= 0.0001F && vars.max_ping != 0 && ping.last * 33 > vars.max_ping;
  ping.too_high = is_high ? ping.too_high + kDt : 0;
  if (ping.too_high > 5) {
    say_to(world, player, "Maximum ping exceeded, moving to spectator");
    move_without_flag(world, player, kSpectator);
    ping.too_high = 0;
  }
  if (vars.auto_spectate_when_idle && player.is_on_a_team() &&
      player.stats.idle_time > static_cast<float>(vars.auto_spectate_idle_max_time))
    move_without_flag(world, player, kSpectator);
  if (vars.send_join_message && player.time_on_server > 1 && player.time_on_server < 1 + kDt)
    say_to(world, player, vars.join_message);
}

}  // namespace

void run_timers(World& world) {
  for (Player& player : world.players()) {
    player.send_budget = std::min(player.send_budget + Player::kSendBudgetPerFrame, Player::kMaxSendBudget);
    if (world.lacks_password(player) && ++player.frames_without_password > kPasswordTimeout)
      remove_player(world, player, "gave no password, and is removed");
  }
  for (Player& player : world.players()) {
    if (!player.checksum_wait) continue;
    *player.checksum_wait += kDt;
    if (*player.checksum_wait > kChecksumTimeout)
      remove_player(world, player, "sent no checksum, and is removed");
  }
  for (Player& player : world.players()) {
    if (!player.kick_countdown) continue;
    *player.kick_countdown -= kDt;
    if (*player.kick_countdown <= 0) remove_player(world, player, "has its camera too high, and is kicked");
  }
}

void check_liveness(World& world) {
  world.counted_players = 0;
  for (Player& player : world.players()) {
    ++world.counted_players;
    step_ping(world, player);
  }
  for (Player& player : world.players()) check_player(world, player);
}

void handle_pong(World& /*world*/, Player& player, FieldReader /*fields*/) {
  if (player.ping.is_awaited) player.ping.last = player.ping.age;
  player.ping.is_awaited = false;
}

void sample_ping(Ping& ping) {
  if (ping.grace >= 0) ping.grace -= kDt;
  if (++ping.updates % 2 != 0) return;
  const size_t next = ping.updates / 2 % ping.ring.size();
  ping.ring[(next + ping.ring.size() - 1) % ping.ring.size()] = ping.last;
  ping.sum += ping.last - ping.ring[next];
  ping.average = std::max(1, ping.sum / static_cast<int>(ping.ring.size()));
}

}  // namespace relan::babo
