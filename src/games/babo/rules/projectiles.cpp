// Creates projectiles and dropped items, and handles weapon pickups.
#include <map>

#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

using Kind = Projectile::Kind;

GameMessage describe(Kind kind, int owner, int weapon, Vec position, Vec velocity) {
  GameMessage message(Id::kProjectile);
  return message.byte(0, owner).byte(1, weapon).byte(3, kind).words(4, position, 100).bytes(10, velocity, 10);
}

// Returns whether `cause` may add a projectile. In a full game, whoever has the most loses the oldest one.
// The players who have left count as one player.
bool make_room(World& world, ConnectionId cause) {
  if (std::ssize(world.projectiles) < World::kMaxProjectilesEach) return true;
  std::map<ConnectionId, int> counts{{cause, 0}};
  size_t total = 0;
  for (const Projectile& projectile : world.projectiles) {
    if (projectile.is_finished) continue;
    ++counts[projectile.cause];
    ++total;
  }
  const bool is_within_share = counts[cause] < World::kMaxProjectilesEach;
  if (is_within_share && total < World::kMaxProjectiles) return true;
  world.drops.add(Drop::kTooManyProjectiles);
  const auto heaviest = std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  if (!is_within_share || heaviest->second == counts[cause]) return false;
  std::ranges::find_if(world.projectiles, [&](const Projectile& other) {
    return other.cause == heaviest->first && !other.is_finished;
  })->is_finished = true;
  return true;
}

// Starts from the message's rounded values, as clients do. Returns null if there is no room.
const Projectile* add(World& world, const GameMessage& message) {
  constexpr std::array<float, Kind::kFlame + 1> kLifetimes{0, 0, 10, 2, 20, 30, 25, 10, 10};  // seconds
  const FieldReader fields(message.view());
  const Player* player = world.at(fields.byte(0));
  const ConnectionId cause = player == nullptr ? 0 : player->connection;
  if (!make_room(world, cause)) return nullptr;
  const auto kind = static_cast<Kind>(fields.byte(3));
  Vec velocity = fields.bytes(10, 10);
  if (kind == Kind::kRocket) velocity = velocity * 2.5F;
  if (kind == Kind::kThrownGrenade) velocity = at_height(velocity * 5, velocity.z * 5 + 5);
  if (kind == Kind::kThrownMolotov) velocity = at_height(velocity * 6, velocity.z * 6 + 2);
  return &world.projectiles.emplace_back(Projectile{
      kind, fields.byte(kind == Kind::kDroppedWeapon ? 1 : 0), cause, ++world.last_serial,
      world.projectiles.size(), fields.words(4, 100), velocity, kLifetimes[static_cast<size_t>(kind)]});
}

// Returns whether the player had ammunition. As in the original game, a failure uses up a serial number.
bool take_ammunition(World& world, Player& player, Kind kind) {
  if (kind == Kind::kRocket) return true;
  int& ammunition = kind == Kind::kThrownGrenade ? player.grenades : player.molotovs;
  if (ammunition == 0) {
    ++world.last_serial;
    return false;
  }
  --ammunition;
  return true;
}

}  // namespace

void handle_projectile(World& world, Player& player, FieldReader fields) {
  const Variables& vars = world.vars;
  const int weapon = fields.byte(1);
  const auto kind = static_cast<Kind>(fields.byte(3));
  const bool is_rocket = kind == Kind::kRocket;
  if (!player.weapon || weapon < kSmg || weapon > kMiniBot ||
      (!is_rocket && kind != Kind::kThrownGrenade && kind != Kind::kThrownMolotov))
    return world.drops.add(Drop::kBadWeapon);
  const bool is_thrown = weapon == kGrenade || weapon == kMolotov;
  const bool may_act = player.is_alive() || (player.has_just_died() && (is_thrown || is_rocket));
  if (!may_act || (kind == Kind::kThrownMolotov && !vars.enable_molotov) ||
      (is_rocket && player.weapon->id != kBazooka))
    return;
  if (is_rocket && vars.is_pro() && vars.zooka_remote_det && player.has_live_rocket &&
      player.since_shot > 0.25F) {
    player.detonates = true;
    return;
  }
  if (!is_thrown && player.since_shot + 0.1F <= kind_of(static_cast<WeaponId>(weapon)).interval) return;
  // A rocket message that names a thrown weapon skips the rate check above, so cap the rockets per player.
  const auto is_own_rocket = [&](const Projectile& other) {
    return other.kind == Kind::kRocket && other.owner == player.slot;
  };
  if (is_rocket && std::ranges::count_if(world.projectiles, is_own_rocket) >= World::kMaxRocketsEach)
    return world.drops.add(Drop::kTooManyProjectiles);
  if (!take_ammunition(world, player, kind)) return;
  GameMessage echo(Id::kProjectile);
  const Projectile* created = add(world, echo.copy(0, fields.view(0, 13)));
  if (created == nullptr) return;
  world.broadcast(echo.dword(16, created->serial));
  if (is_thrown) return;
  player.since_shot = 0;
  player.has_live_rocket = player.has_live_rocket || is_rocket;
}

// As in the original game, a flame's message is rebuilt from the stored values, which rounds them twice.
void launch(World& world, Kind kind, int owner, int weapon, Vec position, Vec velocity) {
  GameMessage message = describe(kind, owner, weapon, position, velocity);
  const Projectile* created = add(world, message);
  if (created == nullptr) return;
  if (kind == Kind::kFlame) message = describe(kind, owner, kMolotov, created->position, created->velocity);
  world.broadcast(message.dword(16, created->serial));
}

GameMessage snapshot_of(const Projectile& projectile) {
  constexpr std::array<int, Kind::kFlame + 1> kWeaponOf{0, 0, kBazooka, kGrenade, -1, -1, -1, kMolotov, -2};
  const int weapon = kWeaponOf[static_cast<size_t>(projectile.kind)];
  return describe(projectile.kind, projectile.owner, weapon, projectile.position, projectile.velocity)
      .dword(16, projectile.serial);
}

void handle_pickup_request(World& world, Player& player, FieldReader /*fields*/) {
  const auto found = std::ranges::find_if(world.projectiles, [&](const Projectile& other) {
    return other.kind == Kind::kDroppedWeapon && !other.is_finished &&
           squared_distance(at_height(other.position, 0), at_height(player.now.position, 0)) <= 0.25F;
  });
  if (!player.is_alive() || found == world.projectiles.end()) return;
  found->is_finished = true;
  const auto taken = static_cast<WeaponId>(found->owner);  // a dropped weapon keeps its ID in `owner`
  launch(world, Kind::kDroppedWeapon, player.slot, player.weapon->id, player.now.position,
         player.now.velocity);
  player.weapon = {taken};
  world.broadcast(GameMessage(Id::kPickedUp).byte(0, player.slot).byte(1, 2).byte(2, taken));  // 2: a weapon
}

}  // namespace relan::babo
