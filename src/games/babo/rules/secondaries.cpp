// Secondary weapons: knives, the shield, the nuke and the mini bot.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

constexpr float kBotHeight = 0.15F;

void place_bot(World& world, Player& owner, const Bot& bot) {
  owner.bot = bot;
  world.broadcast(
      GameMessage(Id::kBotPlaced).byte(0, owner.slot).words(2, bot.position, 10).words(8, bot.aim, 10));
}

void place_mini_bot(World& world, Player& owner) {
  const Vec direction = unit(at_height(owner.now.aim - owner.now.position, 0));
  const Vec position = owner.now.position + direction;
  if (is_clear(*world.map, owner.now.position, position))
    place_bot(world, owner,
              {/*is_nuke=*/false, at_height(position, kBotHeight), at_height(position + direction, 0)});
}

// The bot's gun is offset to one side.
Vec muzzle_towards(const Bot& bot, Vec target) {
  return bot.position + unit(rotate(unit(target - bot.position), -90, kUp)) * 0.1F;
}

}  // namespace

// As in the original game, secondaries have no rate limit.
void handle_secondary(World& world, Player& player, FieldReader /*fields*/) {
  if (!player.is_alive()) return;
  Secondary& secondary = *player.secondary;
  const Vec here = player.now.position;
  if (secondary.id == kKnives) area_damage(world, here, 1, player.slot, kKnives);
  if (secondary.id == kShield) player.shield = 2;
  if (secondary.id == kMiniBot && !player.bot) place_mini_bot(world, player);
  if (secondary.id == kNuke) {
    if (!player.bot)
      place_bot(world, player, {/*is_nuke=*/true, at_height(here, kBotHeight), at_height(here, 0)});
    secondary.fuse = 0;
    secondary.cooldown = secondary.interval;
  }
  world.broadcast(GameMessage(Id::kSecondary).byte(0, player.slot));
}

void run_fuse(World& world, Player& player) {
  Secondary& secondary = *player.secondary;
  if (secondary.cooldown <= 0) return;
  secondary.cooldown -= kDt;
  if (static_cast<float>(++secondary.fuse) < 30 * world.vars.nuke_timer || !player.bot) return;
  const Vec centre = player.bot->position;
  send_explosion(world, centre, kUp, world.vars.nuke_radius, player.slot);
  area_damage(world, centre, world.vars.nuke_radius, player.slot, kNuke);
  player.bot.reset();
}

// Reflected damage from the bot's shot can kill the owner, which destroys the bot during this call.
void run_bot(World& world, Player& owner) {
  Bot& bot = *owner.bot;
  bot.reload -= kDt;
  std::optional<Vec> target;
  float nearest = 36;  // squared: the range is 6 cells
  Vec last_end;
  for (const Player& other : world.players()) {
    if (other.slot == owner.slot || !other.is_alive() || (world.has_teams() && other.team == owner.team))
      continue;
    const float distance = squared_distance(other.now.position, bot.position);
    if (distance >= nearest) continue;
    last_end = other.now.position;
    if (Vec normal; cast_ray(*world.map, muzzle_towards(bot, last_end), last_end, normal)) continue;
    nearest = distance;
    target = other.now.position;
  }
  if (target && bot.reload <= 0) {
    bot.reload = 0.25F;
    bot.aim = *target;
    const Vec start = muzzle_towards(bot, *target);
    if (!bot.is_nuke && is_clear(*world.map, start, last_end)) {
      const Vec reach = (bot.position + unit(*target - bot.position) * 10) - start;
      const Vec end = scatter(world, reach, kind_of(kMiniBot).max_spread, unit(reach)) + start;
      trace_bullet(world, owner, {kMiniBot, 0, start, end});
    }
  }
  if (!owner.bot) return;
  owner.bot->life -= kDt;
  if (owner.bot->life <= 0 && owner.secondary->id == kMiniBot) owner.bot.reset();
}

}  // namespace relan::babo
