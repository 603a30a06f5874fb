// The state of one game. The rules that operate on it are declared in rules.h.
#pragma once

#include <functional>
#include <ranges>

#include "games/babo/rules/map.h"
#include "games/babo/rules/player.h"
#include "games/babo/rules/variables.h"

namespace relan::babo {

enum class Mode : uint8_t { kDeathmatch, kTeamDeathmatch, kCaptureTheFlag, kChampion };
// The state of the whole match. The protocol calls this the round state.
enum class Round : int8_t { kPlaying = -1, kBlueWon, kRedWon, kDraw, kOver, kChangingMap };

constexpr bool is_team_mode(Mode mode) {
  return mode == Mode::kTeamDeathmatch || mode == Mode::kCaptureTheFlag;
}

struct Projectile {
  enum Kind : int8_t {
    kRocket = 2,
    kThrownGrenade,
    kLifePack,
    kDroppedWeapon,
    kDroppedGrenade,
    kThrownMolotov,
    kFlame
  };

  Kind kind = kRocket;
  int owner = kNobody;     // a slot, or the WeaponId for kDroppedWeapon
  ConnectionId cause = 0;  // the player who is charged for the projectile; 0 once that player has left
  uint32_t serial = 0;     // identifies the projectile in messages
  size_t index = 0;        // position in World::projectiles at the last update
  Vec position;
  Vec velocity;
  float lifetime = 0;  // seconds left
  float age = 0;       // seconds
  bool is_finished = false;
  bool has_lingered = false;  // is finished, and will be deleted at the next update
  bool is_orphan = false;     // a rocket whose shooter has left

  // For kFlame only.
  bool is_pinned = false;  // stuck to a wall, the floor or a player
  int carrier = kNobody;   // the slot of the player to whom the flame is stuck
  float hold = 0;          // seconds until the flame leaves its carrier, or may stick to a player again
  int updates = 0;         // frames so far; every 20th does damage
};

struct Flag {
  static constexpr int kHome = -2;
  static constexpr int kOnTheGround = -1;

  int state = kHome;  // kHome, kOnTheGround or the carrier's slot
  Vec position;       // where the flag was last dropped
};

struct Rotation {
  struct Entry {
    std::shared_ptr<const Map> map;
    int age = 1'000'000'000;      // times a map was picked since this one was played
    bool was_considered = false;  // pick_next() in match.cpp has seen this entry
  };

  std::vector<Entry> entries;
  std::shared_ptr<const Map> next;
  float countdown = 0;  // seconds until `next` is loaded
};

struct Vote {
  std::string text;    // the console command to run if the vote passes
  std::string caller;  // a player's name
  std::vector<ConnectionId> undecided;
  bool has_lost_target = false;  // the player whom `text` names has left, so the vote cannot pass
  int voters = 0;
  int yes = 0;
  int no = 0;
  float remaining = 30;  // seconds
};

// The right to call the next vote. It goes to a player whose call was ignored because a vote was running.
struct VoteTurn {
  ConnectionId holder = 0;
  float remaining = 10;  // seconds, counted from the end of the running vote
};

struct Transfer {
  ConnectionId to = 0;
  std::shared_ptr<const Map> map;  // null if there is no such map
  size_t sent = 0;                 // bytes of the map file
};

struct AddressBan {
  std::string name;
  std::string address;
};

// The maps and callbacks that the embedding program provides to a game.
struct GameEnvironment {
  MapList maps;
  // Returns the random seed for each map load. The original game uses the time in seconds.
  std::function<uint32_t()> seed;
  // Receives console output and game events. Lines may contain untrusted text from players.
  std::function<void(const std::string& line)> print;
  // Optional. Returns the text of a launch script, or nullopt. `name` has passed is_plain_name().
  std::function<std::optional<std::string>(const std::string& name)> read_script;
  // Optional.
  std::function<bool(const std::string& mac)> is_banned_mac;
  // Optional. Returns an IP address in the form that Player::address has, or "" if `text` is not an address.
  std::function<std::string(std::string_view text)> normal_address;
};

struct World {
  static constexpr size_t kMaxProjectiles = 2048;
  static constexpr int kMaxProjectilesEach = 128;
  static constexpr int kMaxRocketsEach = 32;
  static constexpr size_t kMaxBans = 4096;
  static constexpr size_t kMaxVoteWords = 128;

  World(GameEnvironment provided, GameTransport& transport)
      : environment(std::move(provided)), net(transport, drops) {}

  // Iterates in slot order. Removing a player during the iteration is safe.
  auto players() {
    return slots | std::views::filter(&std::optional<Player>::has_value) |
           std::views::transform([](std::optional<Player>& player) -> Player& { return *player; });
  }

  // Returns null if the slot is empty or out of range.
  Player* at(int slot) {
    return slot >= 0 && slot < kSlots && slots[static_cast<size_t>(slot)] ? &*slots[static_cast<size_t>(slot)]
                                                                          : nullptr;
  }

  // Returns null if that connection has no slot.
  Player* find(ConnectionId connection);

  // A client that has not yet given the game's password receives only the handshake's messages.
  void send(const Player& to, const GameMessage& message);
  void broadcast(const GameMessage& message);

  [[nodiscard]] bool lacks_password(const Player& player) const {
    return !player.knows_password && !vars.password.empty();
  }

  [[nodiscard]] bool is_running() const { return map != nullptr; }
  [[nodiscard]] bool is_playing() const { return round == Round::kPlaying; }
  [[nodiscard]] bool has_teams() const { return is_team_mode(mode); }

  GameEnvironment environment;
  Drops drops;
  BaboNet net;
  Variables vars;
  bool is_pro_by_projectile = false;  // vars.server_type is 1 although the operator chose 0
  bool is_port_fixed = false;         // vars.port has been used, and the console can no longer change it
  MsvcRandom random;
  uint32_t frame = 0;

  std::shared_ptr<const Map> map;  // null until the console's "dedicate", and after its "quit"
  Mode mode = Mode::kDeathmatch;
  Round round = Round::kPlaying;
  bool has_ladder_spawns = false;  // sv_spawnType 1: for the first 10 s of CTF, spawn at the team's flag
  float game_time = 0;             // seconds left
  float round_time = 0;            // seconds left in the round; only Champion mode has rounds
  std::array<int, 2> scores{};     // by team
  std::array<int, 2> wins{};       // flag captures, by team
  std::array<Flag, 2> flags;
  float balance_timer = 0;  // seconds until the teams are balanced; 0 if not pending
  Rotation rotation;

  std::array<std::optional<Player>, kSlots> slots;
  int counted_players = 0;  // as counted by check_liveness() in this frame
  // The original game overwrites these two entries of its weapon table at run time.
  float nuke_interval = kind_of(kNuke).interval;
  float shield_interval = kind_of(kShield).interval;
  std::deque<Projectile> projectiles;
  uint32_t last_serial = 0;

  std::vector<Transfer> transfers;  // map downloads in progress
  std::optional<Vote> vote;
  std::optional<VoteTurn> vote_turn;
  std::vector<std::string> vote_words;  // the commands and variables that players may vote on
  std::vector<AddressBan> bans;
  bool is_in_script = false;  // the console's "execute" is running a script
};

}  // namespace relan::babo
