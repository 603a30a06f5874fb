// Starts and ends matches, and rotates the maps.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

constexpr float kCountdown = 10;  // seconds from the end of a match to the next map

void load(World& world, std::shared_ptr<const Map> map) {
  world.map = std::move(map);
  world.flags = {};
  world.random.state = world.environment.seed();
}

void reset_mode(World& world) {
  world.mode = static_cast<Mode>(world.vars.game_type);
  world.has_ladder_spawns = world.vars.spawn_type == 1;
  world.scores = world.wins = {};
  world.game_time = world.vars.game_time_limit;
  world.round_time = world.vars.round_time_limit;
  for (Flag& flag : world.flags) flag.state = Flag::kHome;
  world.projectiles.clear();
  for (Player& player : world.players()) die(world, player);
  world.broadcast(GameMessage(Id::kModeReset).byte(0, world.mode));
  for (Player& player : world.players()) clear_stats(player);
}

// Picks the least recently played map that suits the player count. If the rotation has a new entry, the
// current map is reloaded first, as in the original game. Reloading reseeds world.random and resets flags.
std::shared_ptr<const Map> pick_next(World& world) {
  auto& entries = world.rotation.entries;
  if (entries.empty()) return nullptr;
  if (!std::ranges::all_of(entries, &Rotation::Entry::was_considered)) load(world, world.map);
  const auto playing = std::max<ptrdiff_t>(2, std::ranges::count_if(world.players(), &Player::is_on_a_team));
  Rotation::Entry* chosen = nullptr;
  for (Rotation::Entry& entry : entries) {
    entry.was_considered = true;
    entry.age = entry.map == world.map ? 1 : entry.age + 1;
    const float tiles = static_cast<float>(entry.map->area()) / static_cast<float>(playing);
    const float most = world.vars.max_tiles_per_babo;
    const bool fits = tiles >= world.vars.min_tiles_per_babo && (most == 0 || tiles <= most);
    if (fits && (chosen == nullptr || entry.age > chosen->age)) chosen = &entry;
  }
  if (chosen == nullptr)
    chosen = &entries[static_cast<size_t>(world.random.integer(0, static_cast<int>(entries.size()) - 1))];
  chosen->age = 0;
  return chosen->map;
}

void end_match(World& world, Round outcome, std::shared_ptr<const Map> next) {
  world.rotation.next = next ? std::move(next) : pick_next(world);
  world.rotation.countdown = kCountdown;
  world.round = outcome;
  world.broadcast(GameMessage(Id::kRoundState).byte(0, outcome));
}

void begin_next_map(World& world) {
  reset_mode(world);
  for (auto next = world.rotation.next; next; next = pick_next(world)) {
    load(world, next);
    if (is_playable(*next, world.mode)) {
      world.round = Round::kPlaying;
      world.broadcast(GameMessage(Id::kMapChange).text(0, 16, next->name).byte(16, world.mode));
      world.broadcast(GameMessage(Id::kRoundState).byte(0, world.round).byte(1, 1));  // byte 1: reset
      return print(world, "the map is now " + next->name);
    }
    print(world, next->name + " cannot be played in this mode, and leaves the rotation");
    std::erase_if(world.rotation.entries, [&](const Rotation::Entry& entry) { return entry.map == next; });
  }
  print(world, "no map is left, so the game stops");
  stop_game(world);
}

Round outcome_of(World& world) {
  const Variables& vars = world.vars;
  const bool is_by_wins = world.mode == Mode::kCaptureTheFlag || world.mode == Mode::kChampion;
  const auto [blue, red] = is_by_wins ? world.wins : world.scores;
  if (vars.game_time_limit > 0 && world.game_time == 0) {
    if (!is_by_wins) return Round::kOver;
    return blue == red ? Round::kDraw : blue > red ? Round::kBlueWon : Round::kRedWon;
  }
  const int limit = is_by_wins ? vars.win_limit : vars.score_limit;
  if (limit == 0) return Round::kPlaying;
  if (world.mode == Mode::kDeathmatch) {
    const auto has_won = [&](const Player& player) { return player.stats.score >= limit; };
    return std::ranges::any_of(world.players(), has_won) ? Round::kOver : Round::kPlaying;
  }
  if (std::max(blue, red) < limit) return Round::kPlaying;
  return blue == red ? Round::kDraw : blue >= limit ? Round::kBlueWon : Round::kRedWon;
}

}  // namespace

bool is_playable(const Map& map, Mode mode) {
  return !map.spawns.empty() && (mode != Mode::kCaptureTheFlag || map.has_pods());
}

void start_game(World& world, std::shared_ptr<const Map> map) {
  if (!is_playable(*map, static_cast<Mode>(world.vars.game_type))) {
    return print(
        world, map->name + " cannot be played in this mode. It needs a spawn point, and for CTF both flags");
  }
  auto& entries = world.rotation.entries;
  if (std::ranges::count(entries, map, &Rotation::Entry::map) == 0) entries.insert(entries.begin(), {map});
  load(world, std::move(map));
  world.round = Round::kPlaying;
  world.shield_interval = world.vars.is_pro() ? 2.5F : kind_of(kShield).interval;
  reset_mode(world);
}

void stop_game(World& world) {
  world.net.close_all();
  world.slots = {};
  world.map.reset();
  world.vote.reset();
  world.vote_turn.reset();
  world.transfers.clear();
  world.rotation.countdown = 0;
}

void control_match(World& world) {
  if (float& countdown = world.rotation.countdown; countdown > 0) {
    countdown -= kDt;
    if (countdown <= 0) begin_next_map(world);
  }
  if (!world.is_running()) return;
  if (static_cast<Mode>(world.vars.game_type) != world.mode) reset_mode(world);
  world.game_time = std::max(world.game_time - kDt, 0.0F);
  world.round_time = std::max(world.round_time - kDt, 0.0F);
  const Round outcome = world.is_playing() ? outcome_of(world) : Round::kPlaying;
  if (outcome != Round::kPlaying) end_match(world, outcome, nullptr);
}

// Ends one timed round of a Champion match: sends each team player a kHit with -100 life left (offset 4). As
// in the original game, byte 10 is always 1, and the players stay alive on the server.
void end_champion_round(World& world) {
  world.round_time = world.vars.round_time_limit;
  for (Player& player : world.players()) {
    player.spawn_slot = kNobody;
    if (player.is_on_a_team())
      world.broadcast(
          GameMessage(Id::kHit).byte(0, player.slot).byte(1, player.slot).real(4, -100).byte(10, 1));
  }
}

std::shared_ptr<const Map> following_map(const World& world) {
  const auto& entries = world.rotation.entries;
  const auto current =
      static_cast<size_t>(std::ranges::find(entries, world.map, &Rotation::Entry::map) - entries.begin());
  const size_t first = current == entries.size() ? 0 : current + 1;
  for (size_t i = first; i < first + entries.size(); ++i) {
    const auto& map = entries[i % entries.size()].map;
    if (map != world.map && is_playable(*map, static_cast<Mode>(world.vars.game_type))) return map;
  }
  return nullptr;
}

// pick_next() is not used here, because it picks the current map if no other suits the number of players.
void change_map(World& world, std::shared_ptr<const Map> map) {
  if (!map) map = following_map(world);
  end_match(world, Round::kChangingMap, map ? map : world.map);
}

}  // namespace relan::babo
