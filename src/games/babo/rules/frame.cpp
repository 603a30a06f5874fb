// Runs the steps of one server frame, in the original game's order.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

void poll(World& world) {
  if (const auto event = world.net.poll()) handle_event(world, *event);
}

void simulate(World& world) {
  for (Player& player : world.players()) {
    if (!world.is_playing()) break;
    update_player(world, player);
    tick_beam(world, player);
    swap_disabled_weapons(world, player);
  }
  for (Player& player : world.players()) {
    if (player.bot) player.bot->position = push_out_of_walls(*world.map, player.bot->position);
  }
  update_projectiles(world);
  if (!world.is_playing()) return;
  send_batches(world);
  balance_teams(world);
  if (world.mode == Mode::kCaptureTheFlag) update_flags(world);
  if (world.mode == Mode::kChampion && world.round_time == 0) end_champion_round(world);
}

}  // namespace

// control_match(), an admin command or a vote may stop the game in mid-frame. Stopping removes every player.
void run_frame(World& world) {
  if (!world.is_running()) return;
  run_timers(world);
  poll(world);
  control_match(world);
  while (const auto received = world.net.receive()) handle_message(world, received->from, received->message);
  check_liveness(world);
  run_vote(world);
  if (!world.is_running()) return;
  simulate(world);
  poll(world);
  send_map_chunks(world);
  ++world.frame;
}

}  // namespace relan::babo
