// Per-frame update of projectiles and dropped items: motion, collisions and expiry.
// The numbers here are the original game's. Distances are in map cells, and times in seconds.
#include <utility>

#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

using Kind = Projectile::Kind;

void fall(Projectile& projectile) {
  projectile.position = projectile.position + projectile.velocity * kDt;
  projectile.velocity.z -= 9.8F * kDt;
}

void broadcast_carrier(World& world, const Projectile& flame) {
  world.broadcast(
      GameMessage(Id::kFlameSticks).word(0, static_cast<int>(flame.index)).byte(2, flame.carrier));
}

void follow_carrier(World& world, Projectile& flame) {
  if (const Player* carrier = world.at(flame.carrier)) {
    if (carrier->status == Status::kDead) flame.carrier = kNobody;
    if (carrier->status != Status::kDead) flame.position = carrier->now.position;
  }
  flame.hold -= kDt;
  if (flame.hold > 0) return;
  flame.carrier = kNobody;
  flame.is_pinned = false;
  flame.hold = 1;
  for (int times = 0; times < 2; ++times) broadcast_carrier(world, flame);  // as the original game does
}

void look_for_carrier(World& world, Projectile& flame) {
  flame.hold = std::max(flame.hold - kDt, 0.0F);
  const Player* found =
      flame.hold > 0 ? nullptr
                     : find_near(world, flame.position, 0.5F, flame.age <= 0.5F ? flame.owner : kNobody);
  if (found == nullptr) return;
  flame.is_pinned = true;
  flame.carrier = found->slot;
  flame.hold = 3;
  broadcast_carrier(world, flame);
}

void burn(World& world, Projectile& flame, Vec before) {
  if (flame.carrier != kNobody) follow_carrier(world, flame);
  if (flame.carrier == kNobody) look_for_carrier(world, flame);
  if (++flame.updates % 20 == 0) area_damage(world, flame.position, 0.5F, flame.owner, kMolotov);
  if (Vec normal; !flame.is_pinned && cast_ray(*world.map, before, flame.position, normal)) {
    flame.is_pinned = true;
    flame.position = flame.position + normal * 0.1F;
  }
}

void move(World& world, Projectile& projectile) {
  const Vec before = projectile.position;
  const float speed = length(projectile.velocity);
  projectile.age += kDt;
  if (projectile.kind == Kind::kRocket) {
    if (speed > 10) projectile.velocity = projectile.velocity / speed * 10;
    projectile.position = projectile.position + projectile.velocity * kDt;
    projectile.velocity = projectile.velocity + projectile.velocity * kDt * 3;
  }
  if (projectile.kind == Kind::kThrownMolotov || (projectile.kind == Kind::kFlame && !projectile.is_pinned))
    fall(projectile);
  if (projectile.kind == Kind::kFlame) burn(world, projectile, before);
  if (const bool moves = speed > 0.5F || projectile.position.z > 0.2F; !moves) {
    projectile.velocity = {};
  } else if (projectile.kind >= Kind::kThrownGrenade && projectile.kind <= Kind::kDroppedGrenade) {
    fall(projectile);
    if (Vec normal; cast_ray(*world.map, before, projectile.position, normal)) {
      projectile.position = projectile.position + normal * 0.01F;
      projectile.velocity = reflect(projectile.velocity, normal) * 0.65F;
    }
  }
}

// The three try_* functions return whether the projectile is finished.
bool try_rocket_hit(World& world, const Projectile& rocket, Vec before, float radius) {
  Player* shooter = rocket.is_orphan ? nullptr : world.at(rocket.owner);
  const Player* victim = find_near(world, rocket.position, 0.25F);
  Vec centre = rocket.position;
  Vec normal;
  if (victim != nullptr && victim->slot != rocket.owner) {
    centre = victim->now.position;
    normal = kUp;
  } else if (cast_ray(*world.map, before, centre, normal) || (shooter != nullptr && shooter->detonates)) {
    centre = centre + normal * 0.1F;
  } else {
    return false;
  }
  if (shooter != nullptr) shooter->has_live_rocket = shooter->detonates = false;
  send_explosion(world, centre, normal, radius, rocket.owner);
  if (shooter != nullptr) area_damage(world, centre, radius, rocket.owner, kBazooka);
  return true;
}

bool try_shatter(World& world, const Projectile& molotov, Vec before) {
  Vec position = molotov.position;
  Vec normal;
  const bool hits_player = find_near(world, position, 0.25F, molotov.owner) != nullptr;
  if (!hits_player && !cast_ray(*world.map, before, position, normal)) return false;
  // Sound 2 is the molotov; then come the volume, the range and the position.
  world.broadcast(GameMessage(Id::kSound).byte(0, 2).byte(1, 250).byte(2, 5).bytes(3, position, 1));
  position = position + normal * 0.1F;
  const Vec splash = world.random.vector({-1, -1, 0}, {1, 1, 1});
  launch(world, Kind::kFlame, molotov.owner, 0, position, {});
  launch(world, Kind::kFlame, molotov.owner, 0, position,
         hits_player ? Vec() : reflect(molotov.velocity * 0.5F, normal) + splash);
  return true;
}

bool try_pickup(World& world, const Projectile& item) {
  Player* finder = find_near(world, at_height(item.position, 0.25F), 0.25F);
  if (finder == nullptr) return false;
  const bool heals = item.kind == Kind::kLifePack;
  if (heals) finder->life = std::min(finder->life + 0.5F, 1.0F);
  if (!heals) finder->grenades = std::min(finder->grenades + 1, 3);
  world.broadcast(GameMessage(Id::kPickedUp).byte(0, finder->slot).byte(1, heals ? 1 : 3));  // the item type
  return true;
}

void update(World& world, Projectile& projectile) {
  const Vec before = projectile.position;
  move(world, projectile);
  projectile.lifetime -= kDt;
  if (projectile.lifetime <= 0) {
    if (std::exchange(projectile.is_finished, true) || projectile.kind != Kind::kThrownGrenade) return;
    send_explosion(world, projectile.position, kUp, 1.5F, kNobody);
    return area_damage(world, projectile.position, 3, projectile.owner, kGrenade);
  }
  const float radius = world.vars.is_pro() && world.vars.zooka_remote_det ? world.vars.zooka_radius : 3;
  // As in the original game, any projectile turns on the "Pro" weapon rules, without notifying clients.
  if (std::exchange(world.vars.server_type, 1) == 0) world.is_pro_by_projectile = true;
  if (projectile.is_finished) return;
  const Kind kind = projectile.kind;
  if (kind == Kind::kRocket) projectile.is_finished = try_rocket_hit(world, projectile, before, radius);
  if (kind == Kind::kThrownMolotov) projectile.is_finished = try_shatter(world, projectile, before);
  if (kind == Kind::kLifePack || kind == Kind::kDroppedGrenade)
    projectile.is_finished = try_pickup(world, projectile);
}

}  // namespace

// Projectiles added during the loop update in the same frame. A finished projectile stays for one more frame.
void update_projectiles(World& world) {
  for (size_t index = 0; index < world.projectiles.size();) {
    Projectile& projectile = world.projectiles[index];
    update(world, projectile);
    projectile.index = index;
    if (projectile.is_finished && std::exchange(projectile.has_lingered, true)) {
      world.broadcast(GameMessage(Id::kDeleteProjectile).dword(0, projectile.serial));
      world.projectiles.erase(world.projectiles.begin() + static_cast<ptrdiff_t>(index));
    } else {
      ++index;
    }
  }
}

}  // namespace relan::babo
