// Per-player state, and the weapon table.
#pragma once

#include <string>

#include "games/babo/rules/net.h"

namespace relan::babo {

inline constexpr int kSlots = 32;   // a slot is a player's number in the game
inline constexpr int kNobody = -1;  // in place of a slot
inline constexpr float kPlayerRadius = 0.25F;

enum Team : int8_t { kSpectator = -1, kBlue, kRed, kAnyTeam };  // kAnyTeam: the server chooses
enum class Status : uint8_t { kAlive, kDead, kLoading };

enum WeaponId : int8_t {
  kSmg,
  kShotgun,
  kSniper,
  kDualMachineGun,
  kChainGun,
  kBazooka,
  kPhotonRifle,
  kFlameThrower,
  kGrenade,
  kMolotov,
  kKnives,
  kNuke,
  kShield,
  kMiniBot,
};

constexpr Team to_team(int id) { return id == kBlue || id == kRed ? static_cast<Team>(id) : kSpectator; }
constexpr bool is_primary(int id) { return id >= kSmg && id <= kFlameThrower; }
constexpr bool is_secondary(int id) { return id >= kKnives && id <= kMiniBot; }

struct WeaponKind {
  float interval = 0;    // seconds between shots
  float damage = 0;      // a full life is 1
  float min_spread = 0;  // degrees
  float max_spread = 0;
};

// Indexed by WeaponId. The bazooka's damage always comes from sv_zookaDamage.
inline constexpr std::array<WeaponKind, kMiniBot + 1> kWeapons{{{0.1F, 0.1F, 1, 8},
                                                                {0.85F, 0.21F, 3.5F, 3.5F},
                                                                {2, 0.3F},
                                                                {0.1F, 0.13F, 2, 10},
                                                                {0.1F, 0.19F, 5, 15},
                                                                {1.75F},
                                                                {1.5F, 0.24F},
                                                                {0.1F, 0.08F, 6, 6},
                                                                {1, 1.5F},
                                                                {1, 0.15F},
                                                                {1, 0.6F},
                                                                {12, 8},
                                                                {3},
                                                                {1, 0.05F, 10, 10}}};

constexpr const WeaponKind& kind_of(WeaponId id) { return kWeapons[static_cast<size_t>(id)]; }

struct Weapon {
  WeaponId id = kSmg;
  float spread = kind_of(id).min_spread;  // degrees; grows with each shot, then decays
  Vec muzzle;                             // where the last shot started
  int burst = 0;                          // shotgun or sniper messages accepted in the current interval
  int bullets = 1;                        // per sniper shot
};

struct Secondary {
  WeaponId id = kKnives;
  float interval = 0;  // seconds; the value to which using the nuke sets `cooldown`
  float cooldown = 0;  // seconds; the fuse runs only while this is positive
  int fuse = 0;        // frames since the nuke was last used
};

// A deployed nuke or mini bot. For computer-controlled clients, see BotClient.
struct Bot {
  bool is_nuke = false;
  Vec position;
  Vec aim;
  float reload = 0;  // seconds until the next shot
  float life = 5;    // seconds until a mini bot expires
};

struct Motion {
  Vec position;
  Vec velocity;
  Vec aim;
  int32_t frame = 0;
};

// Times are in frames unless marked.
struct Ping {
  int age = 0;  // since the last ping was sent
  bool is_awaited = false;
  int last = -1;  // the latest RTT
  int average = 0;
  int sum = 0;                 // of `ring`
  std::array<int, 60> ring{};  // recent values of `last`, one for every second frame
  size_t updates = 0;          // calls to sample_ping()
  float grace = 5;             // seconds until sv_maxPing applies
  float too_high = 0;          // seconds spent above sv_maxPing
};

struct SpeedCheck {
  int64_t first_frame = 0;  // the client's frame number at the start of this check
  int elapsed = 0;          // server frames since the last check
  int strikes = 0;          // consecutive checks that found the player too fast
};

struct Stats {
  int kills = 0;
  int deaths = 0;
  int score = 0;
  int returns = 0;        // of the team's own dropped flag
  int flag_attempts = 0;  // pickups of the enemy's flag
  float damage_dealt = 0;
  float play_time = 0;  // seconds alive
  float idle_time = 0;  // seconds on a team since the last spawn or position report
};

struct Player {
  // Token bucket against flooding. The unit is one message sent by the server on this player's behalf.
  static constexpr int kMaxSendBudget = 2048;
  static constexpr int kSendBudgetPerFrame = 16;

  [[nodiscard]] bool is_alive() const { return status == Status::kAlive; }
  [[nodiscard]] bool is_on_a_team() const { return team != kSpectator; }
  // Grace period for a shot that was in transit when the player died.
  [[nodiscard]] bool has_just_died() const { return status == Status::kDead && dead_time < 0.2F; }

  int slot = 0;
  ConnectionId connection = 0;
  std::string address;
  std::string name = "Unnamed Babo";
  std::string mac;  // as reported by the client
  std::string skin = "skin10";
  std::array<uint8_t, 9> decals{};  // the skin's three RGB colours
  bool knows_password = false;
  int frames_without_password = 0;
  int send_budget = kMaxSendBudget;
  bool is_admin = false;
  uint32_t last_vote_turn = 0;  // the frame in which the player joined, or last had the chance to call a vote
  std::optional<float> checksum_wait;   // seconds spent waiting for kChecksumReply
  std::optional<float> kick_countdown;  // seconds until a kick for raising the camera too high
  float time_on_server = 0;
  Ping ping;
  int frames_since_batch = 0;  // since send_batches() last sent this player an update

  Team team = kSpectator;
  Status status = Status::kLoading;
  Stats stats;
  int spawn_slot = kNobody;  // in Champion mode, the player's group of five spawn points
  float life = 0;            // health; 1 at spawn
  float dead_time = 0;       // seconds
  float shield = 0;          // seconds left of the shield, which halves damage
  float immunity = 0;        // seconds left of spawn protection

  Motion now;   // now.frame counts server updates; from.frame and to.frame are the client's
  Motion from;  // `now` is interpolated from `from` to `to`, the client's latest report
  Motion to;
  int step = 0;  // frames since `to` arrived
  int32_t camera_height = 0;
  SpeedCheck speed;

  // `weapon` and `secondary` are set from the first spawn onwards.
  std::optional<Weapon> weapon;
  std::optional<Secondary> secondary;
  std::optional<Bot> bot;
  int grenades = 0;
  int molotovs = 0;
  float since_shot = 9999;  // seconds
  float fire_held = 0;      // seconds of continuous fire
  bool has_live_rocket = false;
  bool detonates = false;   // the player has asked to detonate the rocket in flight
  std::array<Vec, 2> beam;  // start and end of the last photon shot
  int beam_frames = 0;      // frames left in which `beam` does damage
};

}  // namespace relan::babo
