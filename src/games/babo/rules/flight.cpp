// A frame in the life of a projectile.
#include <utility>

#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

using Kind = Projectile::Kind;

void fall(Projectile& one) {
  one.position = one.position + one.velocity * kDt;
  one.velocity.z -= 9.8F * kDt;
}

void tell_of_carrier(World& world, const Projectile& flame) {
  world.broadcast(Message(Id::kFlameSticks).word(0, static_cast<int>(flame.index)).byte(2, flame.carrier));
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
  for (int times = 0; times < 2; ++times) tell_of_carrier(world, flame);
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
  tell_of_carrier(world, flame);
}

void burn(World& world, Projectile& flame, Vec before) {
  if (flame.carrier != kNobody) follow_carrier(world, flame);
  if (flame.carrier == kNobody) look_for_carrier(world, flame);
  if (++flame.updates % 20 == 0) blast(world, flame.position, 0.5F, flame.owner, kMolotov);
  if (Vec normal; !flame.is_pinned && cast_ray(*world.map, before, flame.position, normal)) {
    flame.is_pinned = true;
    flame.position = flame.position + normal * 0.1F;
  }
}

void move(World& world, Projectile& one) {
  const Vec before = one.position;
  const float speed = length(one.velocity);
  one.age += kDt;
  if (one.kind == Kind::kRocket) {
    if (speed > 10) one.velocity = one.velocity / speed * 10;
    one.position = one.position + one.velocity * kDt;
    one.velocity = one.velocity + one.velocity * kDt * 3;
  }
  if (one.kind == Kind::kThrownMolotov || (one.kind == Kind::kFlame && !one.is_pinned)) fall(one);
  if (one.kind == Kind::kFlame) burn(world, one, before);
  if (const bool moves = speed > 0.5F || one.position.z > 0.2F; !moves) {
    one.velocity = {};
  } else if (one.kind >= Kind::kThrownGrenade && one.kind <= Kind::kDroppedGrenade) {
    fall(one);
    if (Vec normal; cast_ray(*world.map, before, one.position, normal)) {
      one.position = one.position + normal * 0.01F;
      one.velocity = mirror(one.velocity, normal) * 0.65F;
    }
  }
}

// Each of these three gives whether that was its end.
bool strike_with_rocket(World& world, const Projectile& rocket, Vec before, float radius) {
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
  if (shooter != nullptr) shooter->rocket_flies = shooter->detonates = false;
  send_explosion(world, centre, normal, radius, rocket.owner);
  if (shooter != nullptr) blast(world, centre, radius, rocket.owner, kBazooka);
  return true;
}

bool shatter(World& world, const Projectile& molotov, Vec before) {
  Vec place = molotov.position;
  Vec normal;
  const bool hits_player = find_near(world, place, 0.25F, molotov.owner) != nullptr;
  if (!hits_player && !cast_ray(*world.map, before, place, normal)) return false;
  world.broadcast(Message(Id::kSound).byte(0, 2).byte(1, 250).byte(2, 5).bytes(3, place, 1));
  place = place + normal * 0.1F;
  const Vec splash = world.random.vector({-1, -1, 0}, {1, 1, 1});
  launch(world, Kind::kFlame, molotov.owner, 0, place, {});
  launch(world, Kind::kFlame, molotov.owner, 0, place,
         hits_player ? Vec() : mirror(molotov.velocity * 0.5F, normal) + splash);
  return true;
}

bool be_picked_up(World& world, const Projectile& item) {
  Player* finder = find_near(world, at_height(item.position, 0.25F), 0.25F);
  if (finder == nullptr) return false;
  const bool heals = item.kind == Kind::kLifePack;
  if (heals) finder->life = std::min(finder->life + 0.5F, 1.0F);
  if (!heals) finder->grenades = std::min(finder->grenades + 1, 3);
  world.broadcast(Message(Id::kPickedUp).byte(0, finder->slot).byte(1, heals ? 1 : 3));
  return true;
}

void update(World& world, Projectile& one) {
  const Vec before = one.position;
  move(world, one);
  one.lifetime -= kDt;
  if (one.lifetime <= 0) {
    if (std::exchange(one.is_finished, true) || one.kind != Kind::kThrownGrenade) return;
    send_explosion(world, one.position, kUp, 1.5F, kNobody);
    return blast(world, one.position, 3, one.owner, kGrenade);
  }
  const float radius = world.vars.is_pro() && world.vars.zooka_remote_det ? world.vars.zooka_radius : 3;
  // As in the original, every server turns Pro here, and tells nobody.
  world.vars.server_type = 1;
  if (one.is_finished) return;
  if (one.kind == Kind::kRocket) one.is_finished = strike_with_rocket(world, one, before, radius);
  if (one.kind == Kind::kThrownMolotov) one.is_finished = shatter(world, one, before);
  if (one.kind == Kind::kLifePack || one.kind == Kind::kDroppedGrenade)
    one.is_finished = be_picked_up(world, one);
}

}  // namespace

// Those that are added meanwhile run in the same frame, and one that has finished stays for one more.
void update_projectiles(World& world) {
  for (size_t index = 0; index < world.projectiles.size();) {
    Projectile& one = world.projectiles[index];
    update(world, one);
    one.index = index;
    if (one.is_finished && std::exchange(one.has_lingered, true)) {
      world.broadcast(Message(Id::kDeleteProjectile).dword(0, one.serial));
      world.projectiles.erase(world.projectiles.begin() + static_cast<ptrdiff_t>(index));
    } else {
      ++index;
    }
  }
}

}  // namespace relan::babo
