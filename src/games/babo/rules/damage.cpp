// Damage, deaths and scoring. Score changes are not sent, so clients derive them from the hits.
// The numbers here are the original game's.
#include <cfloat>

#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

float table_damage(const Variables& vars, WeaponId weapon) {
  return weapon == kBazooka ? vars.zooka_damage : kind_of(weapon).damage;
}

float default_damage(const Variables& vars, WeaponId weapon) {
  // Under Pro rules (sv_serverType 1), these five guns take their damage from console variables.
  const std::array pro{vars.smg_damage, vars.shotty_damage, vars.sniper_damage, vars.dmg_damage,
                       vars.cg_damage};
  return vars.is_pro() && weapon <= kChainGun ? pro[static_cast<size_t>(weapon)] : table_damage(vars, weapon);
}

float photon_damage(const Variables& vars, float amount, float distance) {
  const float y = (distance - vars.photon_horizontal_shift) * vars.photon_dist_mult;
  const float shift = vars.photon_vertical_shift;
  const float coefficient = vars.photon_damage_coefficient;
  switch (vars.photon_type) {
    case 0: return amount * coefficient;
    case 1: return amount * (shift + coefficient * (3.141593F / 2 - arc_tangent(y)));
    case 2: return amount * (shift + coefficient / y);
    default: return static_cast<float>(amount * (shift + coefficient / (1 + double{y} * y)));
  }
}

float damage_to(const Variables& vars, const Player& victim, const Player& attacker, WeaponId weapon,
                float amount) {
  if (vars.is_pro() && victim.slot != attacker.slot && attacker.weapon) {
    const float distance = length(victim.now.position - attacker.weapon->muzzle);
    if (weapon == kFlameThrower) amount = (1 - distance / vars.ft_max_range) * vars.ft_damage;
    if (weapon == kPhotonRifle) amount = photon_damage(vars, amount, distance);
  }
  if (victim.shield > 0.6F) amount *= 0.5F;
  if (victim.immunity > 0.3F) amount = 0;
  const bool is_instagib =
      vars.sub_game_type == 1 && weapon != kGrenade && weapon != kMolotov && weapon != kKnives;
  return is_instagib ? victim.life : amount;
}

void drop_items(World& world, const Player& victim) {
  const auto toss = [&](Projectile::Kind kind, int weapon) {
    const Vec tilted = rotate(kUp, world.random.real(-45, 45), {1, 0, 0});
    const Vec velocity = rotate(tilted, world.random.real(0, 360), kUp) * 3 + victim.now.velocity * 0.25F;
    launch(world, kind, victim.slot, weapon, victim.now.position, velocity);
  };
  toss(Projectile::kLifePack, 0);
  toss(Projectile::kDroppedWeapon, victim.weapon->id);
  for (int i = 0; i < victim.grenades; ++i) toss(Projectile::kDroppedGrenade, 0);
}

// As in the original game, a team kill counts as a death for the killer and not for the victim.
void score_death(World& world, Player& victim, Player& attacker, bool is_friendly) {
  const int point = world.mode == Mode::kCaptureTheFlag ? 0 : 1;
  const auto add_for_team = [&](int points) {
    if (attacker.is_on_a_team()) world.scores[static_cast<size_t>(attacker.team)] += points;
  };
  if (is_friendly) {
    ++attacker.stats.deaths;
    attacker.stats.score -= point;
    add_for_team(-point);
  } else if (victim.slot == attacker.slot) {
    ++attacker.stats.deaths;
    --attacker.stats.kills;
    --attacker.stats.score;
  } else {
    ++attacker.stats.kills;
    attacker.stats.score += point;
    ++victim.stats.deaths;
    add_for_team(point);
  }
}

}  // namespace

void apply_damage(World& world, Player& victim, Player& attacker, WeaponId weapon,
                  std::optional<float> amount) {
  const Variables& vars = world.vars;
  const float damage =
      damage_to(vars, victim, attacker, weapon, amount.value_or(default_damage(vars, weapon)));
  if (!victim.is_alive()) return;
  const bool is_self = victim.slot == attacker.slot;
  const bool is_friendly = world.has_teams() && victim.team == attacker.team;
  if (!is_friendly || is_self || vars.friendly_fire) {
    if (!is_self) attacker.stats.damage_dealt += std::min(damage, victim.life);
    victim.life -= damage;
    // Offset 4 is the life left. The original game always sets byte 10 to 1.
    GameMessage hit(Id::kHit);
    world.broadcast(
        hit.byte(0, victim.slot).byte(1, attacker.slot).byte(2, weapon).real(4, victim.life).byte(10, 1));
  }
  if (is_friendly && !is_self && vars.reflected_damage)
    apply_damage(world, attacker, attacker, weapon, damage);
  if (const bool is_dead = victim.life <= FLT_EPSILON; !is_dead) return;
  drop_items(world, victim);
  die(world, victim);
  score_death(world, victim, attacker, is_friendly);
}

void area_damage(World& world, Vec centre, float radius, int attacker, WeaponId weapon) {
  Player* cause = world.at(attacker);
  if (cause == nullptr) return;
  for (Player& player : world.players()) {
    const float distance = length(player.now.position - centre);
    const bool is_reached = distance < radius && is_clear(*world.map, centre, player.now.position);
    if (!is_reached || (weapon == kKnives && player.slot == attacker)) continue;
    apply_damage(world, player, *cause, weapon,
                 (weapon == kKnives ? 1 : 1 - distance / radius) * table_damage(world.vars, weapon));
  }
}

void send_explosion(World& world, Vec centre, Vec normal, float radius, int attacker) {
  world.broadcast(
      GameMessage(Id::kExplosion).reals(0, centre).reals(12, normal).real(24, radius).byte(28, attacker));
}

void nuke_player(World& world, Player& player) {
  if (!player.is_on_a_team()) return;
  send_explosion(world, player.now.position, kUp, world.vars.nuke_radius, kNobody);
  area_damage(world, player.now.position, world.vars.nuke_radius, player.slot, kNuke);
}

Player* find_near(World& world, Vec point, float radius, int except) {
  const float reach = radius + kPlayerRadius;
  for (Player& player : world.players()) {
    if (player.is_alive() && player.slot != except &&
        squared_distance(player.now.position, point) <= reach * reach)
      return &player;
  }
  return nullptr;
}

}  // namespace relan::babo
