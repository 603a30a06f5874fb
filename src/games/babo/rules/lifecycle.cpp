// Spawning, the per-frame update of a player, and death.
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

bool is_enabled(const Variables& vars, int weapon) {
  const std::array primary{
      vars.enable_smg,       vars.enable_shotgun, vars.enable_sniper,       vars.enable_dual_machine_gun,
      vars.enable_chain_gun, vars.enable_bazooka, vars.enable_photon_rifle, vars.enable_flame_thrower};
  const std::array secondary{vars.enable_knives, vars.enable_nuclear, vars.enable_shield,
                             vars.enable_minibot};
  if (is_primary(weapon)) return primary[static_cast<size_t>(weapon)];
  return !is_secondary(weapon) || secondary[static_cast<size_t>(weapon - kKnives)];
}

WeaponId first_enabled(const Variables& vars, WeaponId first, WeaponId last) {
  for (int id = int{first}; id <= last; ++id) {
    if (is_enabled(vars, id)) return static_cast<WeaponId>(id);
  }
  return first;
}

// In Champion mode, each player has a separate group of five spawn points. Returns one at random.
size_t champion_spawn(World& world, Player& player) {
  const auto is_held = [&](int slot) {
    return std::ranges::any_of(world.players(), [&](const Player& other) {
      return other.slot != player.slot && other.is_on_a_team() && other.spawn_slot == slot;
    });
  };
  if (player.spawn_slot == kNobody) {
    for (player.spawn_slot = 0; is_held(player.spawn_slot);) ++player.spawn_slot;
  }
  const int index = player.spawn_slot * 5 + world.random.integer(0, 5);
  return std::min(static_cast<size_t>(index), world.map->spawns.size() - 1);
}

// Returns the index of the spawn point farthest from its nearest enemy, or a random index with no enemies.
size_t safest_spawn(World& world, const Player& player) {
  const std::vector<Vec>& spawns = world.map->spawns;
  size_t best = 0;
  float best_distance = 0;
  for (size_t i = 0; i < spawns.size(); ++i) {
    std::optional<float> nearest;
    for (const Player& other : world.players()) {
      if (other.slot == player.slot || !other.is_alive() || (world.has_teams() && other.team == player.team))
        continue;
      nearest = std::min(nearest.value_or(100000), squared_distance(spawns[i], other.now.position));
    }
    if (!nearest) return static_cast<size_t>(world.random.next()) % spawns.size();
    if (*nearest <= best_distance) continue;
    best = i;
    best_distance = *nearest;
  }
  return best;
}

Vec choose_spawn(World& world, Player& player) {
  const size_t index =
      world.mode == Mode::kChampion ? champion_spawn(world, player) : safest_spawn(world, player);
  if (world.mode == Mode::kCaptureTheFlag && world.has_ladder_spawns &&
      world.vars.game_time_limit - world.game_time < 10)
    return world.map->pods[static_cast<size_t>(player.team)];  // the home of the team's flag
  return at_height(world.map->spawns[index], kPlayerRadius);
}

}  // namespace

// As in the original game, neither the respawn delay nor whether the player is dead is checked.
void handle_spawn_request(World& world, Player& player, FieldReader fields) {
  if (!world.is_playing()) return;
  const int primary = fields.byte(1);
  int secondary = fields.byte(2);
  if (!is_primary(primary) || !is_secondary(secondary)) {
    world.drops.add(Drop::kBadWeapon);
    if (!world.vars.validate_weapons) return;
    say_to_all(world, player.name + " is trying to hack his " +
                          (is_primary(primary) ? "secondary" : "primary") + " weapon! Kicked him");
    return remove_player(world, player, "asked for a weapon that there is not, and is kicked");
  }
  if (secondary == kMiniBot && !world.vars.enable_minibot) secondary = kKnives;
  if (!player.is_on_a_team()) return;
  player.skin = printf_safe(fields.text(3, 7));
  std::ranges::copy(fields.view(10, player.decals.size()), player.decals.begin());
  GameMessage message = spawn(world, player, choose_spawn(world, player), static_cast<WeaponId>(primary),
                              static_cast<WeaponId>(secondary));
  world.broadcast(message.text(10, 7, player.skin).copy(17, player.decals));
}

// The player's shield, bot and beam are not reset.
GameMessage spawn(World& world, Player& player, Vec position, WeaponId primary, WeaponId secondary) {
  player.status = Status::kAlive;
  player.life = 1;
  player.immunity = world.vars.spawn_immunity_time;
  player.grenades = 2;
  player.molotovs = 1;
  player.weapon = {primary};
  player.secondary = {secondary, world.nuke_interval};
  player.dead_time = player.stats.idle_time = 0;
  player.now.position = position;
  player.now.velocity = {};
  player.from = player.to = {position, {}, player.now.aim};
  player.step = 0;
  GameMessage message(Id::kSpawn);
  return message.byte(0, player.slot).byte(1, primary).byte(2, secondary).words(4, position, 10);
}

void update_player(World& world, Player& player) {
  sample_ping(player.ping);
  player.stats.idle_time = player.is_on_a_team() ? player.stats.idle_time + kDt : 0;
  player.since_shot += kDt;
  player.shield = std::max(player.shield - kDt, 0.0F);
  player.immunity = std::max(player.immunity - kDt, 0.0F);
  ++player.speed.elapsed;
  ++player.now.frame;
  if (player.is_alive()) {
    player.weapon->spread = std::max(player.weapon->spread - kDt * 10, kind_of(player.weapon->id).min_spread);
    run_fuse(world, player);
  }
  if (player.status == Status::kDead) player.dead_time += kDt;
  player.time_on_server += kDt;
  if (!player.is_alive()) return;
  player.stats.play_time += kDt;
  if (player.bot) run_bot(world, player);
  interpolate(world, player);
}

void swap_disabled_weapons(World& world, Player& player) {
  const Variables& vars = world.vars;
  if (player.weapon && !is_enabled(vars, player.weapon->id))
    player.weapon = {first_enabled(vars, kSmg, kFlameThrower)};
  if (player.secondary && (!vars.enable_secondary || !is_enabled(vars, player.secondary->id)))
    player.secondary = {first_enabled(vars, kKnives, kMiniBot), world.nuke_interval};
}

void die(World& world, Player& player) {
  player.status = Status::kDead;
  player.bot.reset();
  drop_flag(world, player, /*silently=*/false);
  player.now.position = {-999, -999, 0};  // far outside the map
}

// As in the original game, the ping samples are kept although their sum is reset.
void clear_stats(Player& player) {
  player.stats = {};
  player.ping.last = player.ping.sum = player.ping.average = 0;
  player.ping.too_high = 0;
  player.ping.grace = Ping().grace;
  player.spawn_slot = kNobody;
}

}  // namespace relan::babo
