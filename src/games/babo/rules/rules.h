// The game rules, as functions on a World, grouped by source file. A handle_* function with a FieldReader
// processes one message from `player`. handle_message() has already checked the message's size.
#pragma once

#include "games/babo/rules/console.h"

namespace relan::babo {

// frame.cpp. Runs one frame; call 30 times a second.
void run_frame(World& world);

// dispatch.cpp
void handle_message(World& world, ConnectionId from, const GameMessage& message);

// joining.cpp
void handle_event(World& world, const BaboNet::Event& event);
void handle_player_info(World& world, Player& player, FieldReader fields);
void handle_version_accepted(World& world, Player& player, FieldReader fields);
void handle_map_request(World& world, Player& player, FieldReader fields);
void handle_map_list_request(World& world, Player& player, FieldReader fields);
void send_map_chunks(World& world);
GameMessage message_for(const Variables& values, const Variable& variable);  // tells clients the value
// Destroys `player`.
void remove_player(World& world, Player& player, std::string_view why);

// liveness.cpp
void run_timers(World& world);      // refills send budgets; applies password, checksum and camera timeouts
void check_liveness(World& world);  // sends pings; acts on silent, lagging and idle players
void handle_pong(World& world, Player& player, FieldReader fields);
void sample_ping(Ping& ping);  // updates the moving average; call once per frame

// chat.cpp
void handle_chat(World& world, Player& player, FieldReader fields);
void handle_sound(World& world, Player& player, FieldReader fields);
void handle_rename(World& world, Player& player, FieldReader fields);
void handle_skin(World& world, Player& player, FieldReader fields);
inline constexpr size_t kMaxServerChat = 118;  // bytes of `text` that fit a chat message
void say_to_all(World& world, std::string_view text);
void say_to(World& world, const Player& player, std::string_view text);

// votes.cpp
void handle_vote(World& world, Player& player, FieldReader fields);
void handle_ballot(World& world, Player& player, FieldReader fields);
void handle_admin_login(World& world, Player& player, FieldReader fields);
void run_vote(World& world);
bool is_vote_against(const World& world, const Player& player);  // a vote to kick or ban `player` is running

// movement.cpp
void handle_position(World& world, Player& player, FieldReader fields);
void interpolate(const World& world, Player& player);
void send_batches(World& world);  // sends positions, pings and clocks to each player who is due an update

// lifecycle.cpp
void handle_spawn_request(World& world, Player& player, FieldReader fields);
// Returns the kSpawn message for the caller to broadcast, without the skin fields.
[[nodiscard]] GameMessage spawn(World& world, Player& player, Vec position, WeaponId primary,
                                WeaponId secondary);
void update_player(World& world, Player& player);
void swap_disabled_weapons(World& world, Player& player);
void die(World& world, Player& player);
void clear_stats(Player& player);

// teams.cpp
void handle_team_request(World& world, Player& player, FieldReader fields);
// Broadcasts the team even if it is unchanged, and keeps the player's stats.
void move_to_team(World& world, Player& player, int requested);
// Drops a carried flag without notifying clients, then calls move_to_team().
void move_without_flag(World& world, Player& player, int requested);
void balance_teams(World& world);

// shots.cpp
void handle_shoot(World& world, Player& player, FieldReader fields);
// Fires the held weapon, without checking the rate of fire.
void shoot(World& world, Player& player, FieldReader fields);
void tick_beam(World& world, Player& player);  // applies the lingering damage of the last photon shot
// A hitscan shot from any gun, as passed to trace_bullet().
struct Bullet {
  WeaponId weapon = kSmg;
  int nozzle = 0;  // which barrel fired; only relayed to clients
  Vec start;
  Vec end;
  Vec normal;  // of the surface that was hit
};
Vec scatter(World& world, Vec reach, float spread, Vec axis);  // turns `reach`, a shot's path, at random
void trace_bullet(World& world, Player& shooter, Bullet bullet);

// damage.cpp. `amount` defaults to the weapon's damage.
void apply_damage(World& world, Player& victim, Player& attacker, WeaponId weapon,
                  std::optional<float> amount = {});
void area_damage(World& world, Vec centre, float radius, int attacker, WeaponId weapon);
void send_explosion(World& world, Vec centre, Vec normal, float radius, int attacker);
void nuke_player(World& world, Player& player);  // sets off a nuke at the player's position
// Returns the living player in the lowest slot whose body is within `radius` of `point`, or null.
Player* find_near(World& world, Vec point, float radius, int except = kNobody);

// secondaries.cpp
void handle_secondary(World& world, Player& player, FieldReader fields);
void run_fuse(World& world, Player& player);  // counts down the player's nuke, and detonates it
void run_bot(World& world, Player& owner);    // updates the owner's deployed nuke or mini bot

// projectiles.cpp
void handle_projectile(World& world, Player& player, FieldReader fields);
void handle_pickup_request(World& world, Player& player, FieldReader fields);
// Creates a projectile on the server's initiative, and charges it to the player in slot `owner`. `weapon`
// matters only for kDroppedWeapon.
void launch(World& world, Projectile::Kind kind, int owner, int weapon, Vec position, Vec velocity);
GameMessage snapshot_of(const Projectile& projectile);  // the kProjectile message for a newcomer
// projectile_update.cpp
void update_projectiles(World& world);

// flags.cpp
void update_flags(World& world);
void drop_flag(World& world, const Player& player, bool silently);  // `silently`: no broadcast
void set_flag(World& world, size_t flag, int state, int slot);      // `slot` caused the change
void capture(World& world, Team team, Player& player);

// match.cpp
bool is_playable(const Map& map, Mode mode);
void start_game(World& world, std::shared_ptr<const Map> map);
void stop_game(World& world);
void control_match(World& world);  // runs the clocks, and ends or starts a match when due
void end_champion_round(World& world);
// Returns the first map after the current one in the rotation that suits the mode. Returns null if there is
// no other such map.
std::shared_ptr<const Map> following_map(const World& world);
// Ends the match. A null `map` selects following_map(), or else the current map.
void change_map(World& world, std::shared_ptr<const Map> map);

}  // namespace relan::babo
