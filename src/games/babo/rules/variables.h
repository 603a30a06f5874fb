// The console variables (sv_* and others): their values, names and ranges. The names are the original game's:
// a "babo" is a player, "shotty" the shotgun and "zooka" the bazooka. Some values matter only to clients.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <variant>

namespace relan::babo {

inline constexpr size_t kMaxPassword = 15;  // clients send no more than this

struct Variables {
  [[nodiscard]] bool is_pro() const { return server_type == 1; }  // "Pro": alternative weapon rules

  bool friendly_fire = false;
  bool reflected_damage = false;
  float time_to_spawn = 5;
  bool top_view = true;
  int min_send_interval = 2;  // frames between position updates
  bool force_respawn = false;
  bool babo_stats = false;
  float round_time_limit = 180;
  float game_time_limit = 1800;
  int score_limit = 50;
  int win_limit = 7;
  int game_type = 1;      // a Mode value (world.h)
  int server_type = 0;    // see is_pro()
  int spawn_type = 0;     // 1: early in a CTF match, players spawn at their flag
  int sub_game_type = 0;  // 1: one hit kills; 2: random weapons
  float bomb_time = 60;
  std::string game_name = "Babo Violent 2 - Server";
  int port = 3333;
  int max_player = 16;
  int max_player_in_game = 0;
  std::string password;
  bool enable_smg = true;
  bool enable_shotgun = true;
  bool enable_sniper = true;
  bool enable_dual_machine_gun = true;
  bool enable_chain_gun = true;
  bool enable_bazooka = true;
  bool enable_photon_rifle = true;
  bool enable_flame_thrower = true;
  bool enable_shotgun_reload = true;
  bool slide_on_ice = false;
  bool show_enemy_tag = false;
  bool enable_secondary = true;
  bool enable_knives = true;
  bool enable_nuclear = true;
  bool enable_shield = true;
  bool enable_minibot = true;
  bool auto_balance = true;
  int auto_balance_time = 4;
  bool game_public = true;
  std::string matchcode;
  int matchmode = 0;
  int max_ping = 1000;  // ms; 0 means no limit
  float shotty_drop_radius = 0.4F;
  float shotty_range = 6.75F;
  bool enable_molotov = true;
  float ft_max_range = 8;  // ft: flame thrower
  float ft_min_range = 1;
  float photon_damage_coefficient = 0.5F;
  bool zooka_remote_det = true;  // under Pro rules, firing again detonates the rocket
  float smg_damage = 0.1F;
  float ft_damage = 0.12F;
  float dmg_damage = 0.14F;  // dual machine gun
  float cg_damage = 0.16F;   // chain gun
  float shotty_damage = 0.21F;
  float sniper_damage = 0.2F;
  float zooka_damage = 0.85F;
  int photon_type = 1;  // selects the formula for damage by distance
  float zooka_radius = 2;
  float nuke_radius = 6;
  float nuke_timer = 3;
  float nuke_reload = 12;
  float min_tiles_per_babo = 55;  // floor cells per player, for choosing the next map
  float max_tiles_per_babo = 80;
  float photon_dist_mult = 0.25F;
  float photon_vertical_shift = 0.325F;
  float photon_horizontal_shift = 5;
  std::string join_message = "Welcome to the server!";
  bool send_join_message = true;
  float ft_expiration_timer = 1.5F;  // seconds of fire until the range is used up
  bool exploding_ft = false;         // firing past ft_expiration_timer nukes the shooter
  bool enable_vote = true;
  float max_upload_rate = 8;  // KiB a second, for map downloads
  float spawn_immunity_time = 2;
  int auto_spectate_idle_max_time = 180;
  bool auto_spectate_when_idle = true;
  bool be_good_server = true;  // false kicks players who raise the camera too high
  bool validate_weapons = true;
  bool show_kills = false;
  bool report = false;
  bool cubic_motion = true;  // interpolate positions along a Bezier curve
  std::string admin_user;
  std::string admin_pass;
};

struct Variable {
  // Formats the value as the original game does. Passwords are always formatted as empty.
  [[nodiscard]] std::string format(const Variables& values) const;
  // On failure, returns a phrase that follows the variable's name, such as "takes true or false".
  std::optional<std::string> set(Variables& values, std::string_view text) const;
  [[nodiscard]] bool is_for_clients() const { return name.starts_with("sv_"); }
  [[nodiscard]] bool is_secret() const { return name == "sv_password" || name == "zsv_adminPass"; }

  std::string_view name;
  std::variant<bool Variables::*, int Variables::*, float Variables::*, std::string Variables::*> member;
  double least = 0;  // the range of a numeric variable, inclusive
  double most = std::numeric_limits<float>::max();
};

std::span<const Variable> all_variables();
// The variables that a joining client receives, in order: sv_friendlyFire to sv_enableVote.
inline std::span<const Variable> dumped_variables() { return all_variables().first(72); }
// Case-insensitive. Returns null if there is no such variable.
const Variable* find_variable(std::string_view name);
// Returns the variable that a user who typed `name` probably meant.
const Variable& nearest_variable(std::string_view name);

}  // namespace relan::babo
