// What can happen in a World. A handle_ function takes a message of that player's, which has its full size.
#pragma once

#include "games/babo/rules/world.h"

namespace relan::babo {

// frame.cpp: the order of everything. Call it 30 times a second.
void run_frame(World& world);

// console.cpp. Call it between frames.
void run_command(World& world, std::string_view line);
void run_script(World& world, std::string_view lines);
// To the operator, and to the admins among the players.
void print(World& world, const std::string& line);
// console_reports.cpp. False if `command` is none of those that only print.
bool report(World& world, std::string_view command, std::string_view rest);

// input.cpp
void handle_message(World& world, Connection from, const Message& message);

// joining.cpp
void handle_event(World& world, const Net::Event& event);
void handle_player_info(World& world, Player& player, Fields fields);
void handle_version_accepted(World& world, Player& player, Fields fields);
void handle_map_request(World& world, Player& player, Fields fields);
void handle_map_list_request(World& world, Player& player, Fields fields);
void send_map_chunks(World& world);
void send_variable(World& world, Connection to, const Variable& variable);
// `player` is gone afterwards.
void remove_player(World& world, Player& player, std::string_view why);

// liveness.cpp
void run_waits(World& world);
void check_liveness(World& world);
void handle_pong(World& world, Player& player, Fields fields);
void sample_ping(Ping& ping);

// talk.cpp
void handle_chat(World& world, Player& player, Fields fields);
void handle_sound(World& world, Player& player, Fields fields);
void handle_rename(World& world, Player& player, Fields fields);
void handle_skin(World& world, Player& player, Fields fields);
void say_to_all(World& world, std::string_view text);
void say_to(World& world, const Player& player, std::string_view text);

// votes.cpp
void handle_vote(World& world, Player& player, Fields fields);
void handle_ballot(World& world, Player& player, Fields fields);
void handle_admin_login(World& world, Player& player, Fields fields);
void run_vote(World& world);
void call_off_vote_against(World& world, const Player& player);

// movement.cpp
void handle_position(World& world, Player& player, Fields fields);
void interpolate(const World& world, Player& player);
void send_batches(World& world);

// life.cpp
void handle_spawn_request(World& world, Player& player, Fields fields);
// It gives what everyone is to be told, but for the skin.
[[nodiscard]] Message spawn(World& world, Player& player, Vec position, WeaponId primary, WeaponId secondary);
void update_player(World& world, Player& player);
void swap_disabled_weapons(World& world, Player& player);
void die(World& world, Player& player);
void clear_stats(Player& player);

// teams.cpp
void handle_team_request(World& world, Player& player, Fields fields);
// It always tells everyone, and keeps the stats.
void move_to_team(World& world, Player& player, int wish);
// As the console's "moveid" does, which drops a flag silently.
void move_without_flag(World& world, Player& player, int wish);
void balance_teams(World& world);

// shots.cpp
void handle_shoot(World& world, Player& player, Fields fields);
// With the weapon that it holds, and no check of its rate.
void shoot(World& world, Player& player, Fields fields);
void tick_beam(World& world, Player& player);
// What a bullet of any gun does from `start` on.
struct Bullet {
  WeaponId weapon = kSmg;
  int nozzle = 0;
  Vec start;
  Vec end;
  Vec normal;
};
Vec scatter(World& world, Vec reach, float spread, Vec axis);
void fly(World& world, Player& shooter, Bullet bullet);

// damage.cpp. With no amount it is the weapon's.
void hurt(World& world, Player& victim, Player& attacker, WeaponId weapon, std::optional<float> amount = {});
void blast(World& world, Vec centre, float radius, int attacker, WeaponId weapon);
void send_explosion(World& world, Vec centre, Vec normal, float radius, int attacker);
void nuke_player(World& world, Player& player);
// The lowest living slot that is within `radius` of its sphere. Null if there is none.
Player* find_near(World& world, Vec point, float radius, int except = kNobody);

// secondaries.cpp
void handle_secondary(World& world, Player& player, Fields fields);
void run_fuse(World& world, Player& player);
void run_bot(World& world, Player& owner);

// projectiles.cpp
void handle_projectile(World& world, Player& player, Fields fields);
void handle_pickup_request(World& world, Player& player, Fields fields);
// For one of the server's own. `weapon` counts only for a dropped one.
void launch(World& world, Projectile::Kind kind, int owner, int weapon, Vec position, Vec velocity);
Message describe_for_newcomer(const Projectile& projectile);
// flight.cpp
void update_projectiles(World& world);

// flags.cpp
void update_flags(World& world);
void drop_flag(World& world, const Player& player, bool silently);
void set_flag(World& world, size_t flag, int state, int slot);
void capture(World& world, Team team, Player& player);

// match.cpp
bool is_playable(const Map& map, Mode mode);
void start_game(World& world, std::shared_ptr<const Map> map);
void stop_game(World& world);
void control_match(World& world);
void end_champion_round(World& world);
// With none, the next in the rotation.
void change_map(World& world, std::shared_ptr<const Map> map);

}  // namespace relan::babo
