// Hitscan weapons: bullets, the photon beam and the flame thrower. The numbers are the original game's.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

// The weapon ID that kShot messages carry for a mini bot.
constexpr int kMiniBotsGun = 100;

// Enforces the rate of fire. As in the original game, the rate is that of the weapon named in the message,
// which may differ from the held weapon.
bool is_within_rate(const World& world, Player& player, WeaponId named) {
  const float interval = named == kNuke     ? world.nuke_interval
                         : named == kShield ? world.shield_interval
                                            : kind_of(named).interval;
  Weapon& weapon = *player.weapon;
  if (named == kShotgun || named == kSniper) {
    if (weapon.id == kSniper) weapon.bullets = player.camera_height >= 10 ? 3 : 2;
    if (player.since_shot + 0.061F > interval) {
      player.since_shot = 0;
      weapon.burst = 0;
    }
    if (weapon.burst >= (named == kShotgun ? 5 : 3)) return false;
    ++weapon.burst;
    return true;
  }
  player.fire_held = player.since_shot < interval + 0.05F ? player.fire_held + interval : 0;
  if (player.since_shot + (named == kChainGun ? 0.04F : 0.051F) <= interval) return false;
  player.since_shot = 0;
  return true;
}

float range_of(World& world, Player& player) {
  const Variables& vars = world.vars;
  if (player.weapon->id != kFlameThrower) return 128;
  if (vars.ft_expiration_timer == 0) return vars.ft_max_range;
  const float spent = player.fire_held / vars.ft_expiration_timer;
  if (vars.exploding_ft && spent > 1) nuke_player(world, player);
  return std::max((1 - spent) * vars.ft_max_range, vars.ft_min_range);
}

// `angle` is the pellet's offset from the centre pellet, in degrees.
float pellet_range(World& world, Vec heading, Vec direction, float angle) {
  const Variables& vars = world.vars;
  if (vars.is_pro())
    return vars.shotty_drop_radius / length(cross(heading, unit(rotate(direction, -angle, kUp))));
  if (angle == 0) return vars.shotty_range;
  return vars.shotty_range * ((std::abs(angle) == 5 ? 0.667F : 0.333F) + world.random.real(-0.01F, 0.01F));
}

void fire(World& world, Player& player, Bullet bullet, Vec direction, float spread, float angle = 0) {
  bullet.end = scatter(world, direction * range_of(world, player), spread, direction) + bullet.start;
  if (bullet.weapon == kShotgun) {
    const Vec heading = unit(bullet.end - bullet.start);
    bullet.end = bullet.start + heading * pellet_range(world, heading, direction, angle);
  }
  // The muzzle may poke through a wall. If so, the shot starts on the player's side.
  if (cast_ray(*world.map, player.now.position, bullet.start, bullet.normal))
    bullet.start = bullet.start + bullet.normal * 0.01F;
  trace_bullet(world, player, bullet);
}

bool can_burn(const World& world, const Player& shooter, const Player& other) {
  return other.slot != shooter.slot && other.is_alive() &&
         (other.team != shooter.team || !world.has_teams() || world.vars.friendly_fire ||
          world.vars.reflected_damage);
}

}  // namespace

void handle_shoot(World& world, Player& player, FieldReader fields) {
  const int named = fields.byte(1);
  if (!player.weapon || named < kSmg || named > kMiniBot) return world.drops.add(Drop::kBadWeapon);
  if ((player.is_alive() || player.has_just_died()) &&
      is_within_rate(world, player, static_cast<WeaponId>(named)))
    shoot(world, player, fields);
}

void shoot(World& world, Player& player, FieldReader fields) {
  Weapon& weapon = *player.weapon;
  const WeaponKind& kind = kind_of(weapon.id);
  const Bullet bullet{weapon.id, fields.byte(2), fields.words(4, 100)};  // the nozzle and the origin
  const Vec direction = fields.words(10, 100);
  weapon.muzzle = bullet.start;
  if (weapon.id == kShotgun) {
    for (const float angle : {-10.0F, -5.0F, 0.0F, 5.0F, 10.0F})
      fire(world, player, bullet, rotate(direction, angle, kUp), kind.max_spread, angle);
  } else if (weapon.id == kSniper) {
    for (int i = 0; i < weapon.bullets; ++i) fire(world, player, bullet, direction, 0);
  } else {
    weapon.spread = std::min(weapon.spread + 3, kind.max_spread);
    const bool is_braced =
        weapon.id == kChainGun && world.vars.is_pro() && length(player.now.velocity) < 1.15F;
    fire(world, player, bullet, direction, is_braced ? weapon.spread / 2.7F : weapon.spread);
  }
}

Vec scatter(World& world, Vec reach, float spread, Vec axis) {
  reach = rotate(reach, world.random.real(-spread, spread), kUp);
  reach = rotate(reach, world.random.real(0, 360), axis);
  return at_height(reach, reach.z * 0.5F);
}

// Each hit shortens a bullet's path, and the last hit in slot order is the victim. A beam hits every player.
void trace_bullet(World& world, Player& shooter, Bullet bullet) {
  auto& [weapon, nozzle, start, end, normal] = bullet;
  cast_ray(*world.map, start, end, normal);
  const bool is_beam = weapon == kPhotonRifle || weapon == kFlameThrower;
  if (weapon == kPhotonRifle) {
    shooter.beam = {start, end};
    shooter.beam_frames = 30;
  }
  Player* victim = nullptr;
  for (Player& other : world.players()) {
    Vec point = end;
    const bool counts =
        is_beam ? can_burn(world, shooter, other) : other.slot != shooter.slot && other.is_alive();
    if (!counts ||
        !hits_sphere(start, point, other.now.position, weapon == kFlameThrower ? 0.5F : kPlayerRadius))
      continue;
    normal = unit(point - start);
    if (is_beam) {
      apply_damage(world, other, shooter, weapon, kind_of(weapon).damage);
    } else {
      end = point;
      victim = &other;
    }
  }
  if (victim != nullptr) apply_damage(world, *victim, shooter, weapon);
  GameMessage shot(Id::kShot);
  shot.byte(0, shooter.slot).byte(1, victim == nullptr ? kNobody : victim->slot).byte(2, nozzle);
  shot.byte(3, weapon == kMiniBot ? kMiniBotsGun : weapon).words(4, start, 100).words(10, end, 100);
  world.broadcast(shot.bytes(16, normal, 120));
}

void tick_beam(World& world, Player& player) {
  if (player.beam_frames == 0) return;
  if (--player.beam_frames % 3 != 0) return;
  for (Player& other : world.players()) {
    Vec end = player.beam[1];
    if (can_burn(world, player, other) && hits_sphere(player.beam[0], end, other.now.position, 0.35F))
      apply_damage(world, other, player, kPhotonRifle, kind_of(kPhotonRifle).damage / 2);
  }
}

}  // namespace relan::babo
