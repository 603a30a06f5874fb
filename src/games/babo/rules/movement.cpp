// Movement is client-authoritative. The server interpolates between position reports and relays the result.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

// Every 90 frames, checks whether the client's frame counter runs ahead or its speed is too high. Returns
// false after three such checks in a row.
bool check_speed(Player& player, const Motion& report) {
  SpeedCheck& check = player.speed;
  if (check.first_frame == 0) check.first_frame = report.frame;
  if (check.elapsed < 90) return true;
  const bool is_too_fast =
      report.frame - check.first_frame > check.elapsed + 5 || length(report.velocity) > 3.3F;
  check = {.strikes = is_too_fast ? check.strikes + 1 : 0};
  return check.strikes < 3;
}

GameMessage position_of(Id id, const Player& player, const Motion& motion) {
  GameMessage message(id);
  message.byte(0, player.slot).dword(4, player.now.frame).words(8, motion.position, 100);
  return message.bytes(14, motion.velocity, 10).words(18, motion.aim, 100).dword(24, player.connection);
}

// The messages about one player that go into every batch (the periodic update that each client receives).
struct Summary {
  const Player* player;
  GameMessage position;
  std::optional<GameMessage> bot;
  GameMessage ping;
};

std::vector<Summary> summarise(World& world) {
  std::vector<Summary> all;
  all.reserve(static_cast<size_t>(world.counted_players));
  for (const Player& player : world.players()) {
    all.push_back({&player, position_of(Id::kPosition, player, player.now), std::nullopt,
                   GameMessage(Id::kPlayersPing).byte(0, player.slot).word(2, player.ping.last)});
    if (player.bot)
      all.back().bot = position_of(Id::kBotPosition, player, {player.bot->position, {}, player.bot->aim});
  }
  return all;
}

}  // namespace

void handle_position(World& world, Player& player, FieldReader fields) {
  const Motion report{fields.words(8, 100), fields.bytes(14, 10), fields.words(18, 100), fields.dword(4)};
  const int32_t camera_height = fields.dword(28);
  const bool holds_sniper = player.weapon && player.weapon->id == kSniper;
  // Anti-cheat: only the sniper rifle may raise the camera this high. The kick follows 7 s later.
  if (!world.vars.be_good_server && player.is_on_a_team() && !holds_sniper && camera_height >= 9)
    player.kick_countdown = player.kick_countdown.value_or(7);
  if (!player.is_alive()) {
    player.speed = {};
    return;
  }
  if (static_cast<ConnectionId>(fields.dword(24)) != player.connection) return;
  player.stats.idle_time = 0;
  if (!check_speed(player, report)) return remove_player(world, player, "moves too fast, and is removed");
  if (report.frame < player.to.frame) return;
  player.from = player.now;
  player.from.frame = player.to.frame;
  player.step = 0;
  player.now.velocity = report.velocity;
  player.camera_height = camera_height;
  player.to = report;
  if (player.from.frame == 0) player.from = report;
}

void interpolate(const World& world, Player& player) {
  const Motion& from = player.from;
  const Motion& to = player.to;
  Motion& now = player.now;
  const int frames = to.frame - from.frame;
  // Past the latest report, extrapolate until step 15 (half a second), then return to the reported position.
  if (++player.step > frames) {
    now.position = player.step < 15 ? now.position + now.velocity * kDt : to.position;
  } else if (world.vars.cubic_motion) {
    const float t = static_cast<float>(player.step) / static_cast<float>(frames);
    const float k = static_cast<float>(frames) / 90;
    now.position = bezier(from.position, from.position + from.velocity * k, to.position - to.velocity * k,
                          to.position, t);
    now.aim =
        bezier(from.aim, from.aim + (to.aim - from.aim) * k, to.aim - (from.aim - to.aim) * k, to.aim, t);
  } else {
    now.position = to.position;
    now.velocity = to.velocity;
  }
  now.position.z = kPlayerRadius;
}

void send_batches(World& world) {
  std::vector<Summary> summaries;
  for (Player& recipient : world.players()) {
    const int interval =
        std::max(recipient.ping.average, world.vars.min_send_interval + world.counted_players / 8);
    if (++recipient.frames_since_batch < interval) continue;
    recipient.frames_since_batch = 0;
    if (summaries.empty()) summaries = summarise(world);
    for (const Summary& summary : summaries) {
      if (summary.player->is_alive() && summary.player != &recipient) world.send(recipient, summary.position);
      if (summary.player->is_alive() && summary.bot) world.send(recipient, *summary.bot);
      world.send(recipient, summary.ping);
    }
    world.send(
        recipient,
        GameMessage(Id::kClocks).dword(0, world.frame).real(4, world.game_time).real(8, world.round_time));
  }
}

}  // namespace relan::babo
