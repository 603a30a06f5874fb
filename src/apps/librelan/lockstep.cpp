// Implements <relan/lockstep.h>.
#include "core/netcode/lockstep.h"

#include <relan/lockstep.h>

#include "apps/librelan/protocol_handle.h"
#include "core/netcode/sumo.h"
#include "core/room/payloads.h"

namespace relan::librelan {
namespace {

using netcode::Match;

struct LockstepHandle final : OfKind<HandleKind::kLockstep, MatchHandle<Match>> {
  static constexpr std::string_view kName = "match";

  [[nodiscard]] int failure_code() const override {
    switch (game->failure_kind()) {
      case Match::Failure::kLost: return RELAN_FAILURE_LOST;
      case Match::Failure::kOverflow: return RELAN_FAILURE_OVERFLOW;
      case Match::Failure::kDropped: return RELAN_FAILURE_DROPPED;
      case Match::Failure::kRefused: break;
    }
    return RELAN_FAILURE_REFUSED;
  }
};

Duration patience_for(int32_t hold_seconds) {
  if (hold_seconds <= 0) return Match::kDefaultPatience;
  return std::clamp<Duration>(std::chrono::seconds(hold_seconds), Match::kMinPatience, Match::kMaxStay);
}

// Returns `otherwise` for zero. A value that is too large saturates instead of wrapping.
template <typename Small>
Small or_default(uint32_t option, Small otherwise) {
  return option == 0 ? otherwise
                     : static_cast<Small>(std::min<uint32_t>(option, std::numeric_limits<Small>::max()));
}

void* join(const char* url, const relan_lockstep_options& options) {
  const netcode::Lockstep::Options chosen{
      {std::string(text_or(options.version)), or_default<uint8_t>(options.words, 1),
       or_default<uint8_t>(options.max_players, netcode::kMaxPlayers),
       or_default<uint8_t>(options.start_with, 0), or_default<uint8_t>(options.delay, 0),
       or_default<uint16_t>(options.rate, 60), or_default<uint16_t>(options.hash_interval, 30), options.seed},
      std::string(text_or(options.name)),
      options.spectator != 0,
      patience_for(options.hold_seconds)};
  if (!chosen.settings.is_valid() || chosen.name.size() > netcode::kMaxText ||
      (options.sumo != 0 && chosen.spectator)) {
    return fail("an option is out of its range. <relan/lockstep.h> gives each.");
  }
  const auto handle = std::make_shared<LockstepHandle>();
  // Sumo, the demo game of the gasm wasm runtime, has its own protocol. Its players carry no protocol tag.
  if (!handle->join(url, options, options.sumo != 0 ? 0 : room::payload::kLockstep)) return nullptr;
  if (options.sumo != 0) {
    handle->game = std::make_unique<netcode::SumoMatch>(*handle, chosen.settings.version, chosen.patience);
  } else {
    handle->game = std::make_unique<netcode::Lockstep>(*handle, chosen);
  }
  return add_handle(handle);
}

relan_lockstep_frame to_public(const netcode::InputFrame& frame, uint32_t seed) {
  relan_lockstep_frame out{sizeof out, frame.number, seed, frame.present, frame.joined, frame.left};
  static_assert(sizeof out.inputs == sizeof frame.inputs);
  std::memcpy(out.inputs, frame.inputs.data(), sizeof out.inputs);
  return out;
}

relan_lockstep_status status_of(const LockstepHandle& handle) {
  const Match& match = *handle.game;
  relan_lockstep_status status{
      .state = static_cast<int32_t>(handle.has_lost_room() ? Match::State::kEnded : match.state()),
      .slot = match.own_slot() ? *match.own_slot() : -1,
      .next_frame = match.next_frame(),
      .ready = match.ready(),
      .delay = match.delay(),
      .waiting_for = match.is_link_down() ? 0 : match.waiting_for()};
  status.link_down = match.is_link_down() && status.state != RELAN_LOCKSTEP_ENDED ? 1 : 0;
  for (uint8_t slot = 0; slot < netcode::kMaxPlayers; ++slot) {
    if (match.log().find_slot(slot, match.next_frame()) != nullptr) status.players |= 1U << slot;
  }
  if (const auto& desync = match.desync_detector().desync()) {
    status.desynced = 1;
    status.desync_frame = desync->frame;
    status.desync_odd = desync->odd;
    status.desync_ours = desync->we_diverged ? 1 : 0;
    status.desync_majority = desync->certain ? 1 : 0;
  }
  return status;
}

// Generates the frames of a self-test. Inputs are held for a while, and the last player joins and leaves.
class FrameGenerator {
 public:
  explicit FrameGenerator(const relan_lockstep_test& test) : test_(test), random_(test.seed) {}

  const relan_lockstep_frame& next(uint32_t number) {
    const uint32_t before = frame_.present;
    frame_.number = number;
    if (number == 0) frame_.present = (1U << test_.players) - 1;
    if (number > 0 && test_.players > 1 && random_.below(300) == 0)
      frame_.present ^= 1U << (test_.players - 1);
    frame_.joined = frame_.present & ~before;
    frame_.left = before & ~frame_.present;
    for (uint32_t slot = 0; slot < test_.players; ++slot) {
      const bool present = (frame_.present >> slot & 1) != 0;
      if (present && random_.below(10) != 0) continue;
      for (size_t i = 0; i < netcode::kMaxWords; ++i)
        frame_.inputs[slot][i] = present ? static_cast<uint32_t>(random_.next()) & test_.input_masks[i] : 0;
    }
    return frame_;
  }

 private:
  const relan_lockstep_test& test_;
  sim::Random random_;
  relan_lockstep_frame frame_{.size = sizeof frame_, .seed = test_.seed};
};

// Returns the first frame at which either of two interleaved instances of the game differs from a lone run.
std::optional<uint32_t> self_test(const relan_lockstep_test& test) {
  using Game = std::unique_ptr<void, void (*)(void*)>;
  std::vector<uint32_t> hashes;
  const LibraryUnlock unlocked;
  {
    const Game alone(test.create(test.user), test.destroy);
    for (FrameGenerator frames(test); hashes.size() < test.frames;)
      hashes.push_back(test.step(alone.get(), &frames.next(static_cast<uint32_t>(hashes.size()))));
  }
  const std::array games{Game(test.create(test.user), test.destroy),
                         Game(test.create(test.user), test.destroy)};
  FrameGenerator frames(test);
  for (uint32_t number = 0; number < test.frames; ++number) {
    const relan_lockstep_frame& frame = frames.next(number);
    if (std::ranges::any_of(
            games, [&](const Game& game) { return test.step(game.get(), &frame) != hashes[number]; }))
      return number;
  }
  return std::nullopt;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_lockstep* relan_lockstep_join(const char* url, const relan_lockstep_options* options) {
  return create_call<relan_lockstep>(options, [&](const auto& validated) { return join(url, validated); });
}

int relan_lockstep_leave(relan_lockstep* match) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) {
    handle.game->flush_hashes();
    handles().close(id_of(match));
  });
}

int relan_lockstep_start(relan_lockstep* match) {
  return handle_call<LockstepHandle>(match, [](LockstepHandle& handle) {
    return handle.game->start() ? RELAN_OK : fail(RELAN_AGAIN, "we are not a player yet.");
  });
}

int relan_lockstep_stay(relan_lockstep* match, uint32_t seconds) {
  static_assert(std::chrono::seconds(RELAN_LOCKSTEP_MAX_STAY) == Match::kMaxStay);
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (seconds > RELAN_LOCKSTEP_MAX_STAY)
      return fail(RELAN_INVALID, "`seconds` can be 600 at most. For a longer pause, call again during it.");
    handle.game->stay(std::chrono::seconds(seconds));
    return RELAN_OK;
  });
}

int relan_lockstep_set_name(relan_lockstep* match, const char* name) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (name == nullptr) return fail_null("name");
    if (std::strlen(name) > relan::netcode::kMaxText)
      return fail(RELAN_INVALID, "a name can have 63 bytes at most. Shorten it.");
    handle.game->rename(name);
    return RELAN_OK;
  });
}

int relan_lockstep_wants_input(relan_lockstep* match, uint32_t* number) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) {
    const auto wanted = handle.game->wanted_input();
    if (wanted && number != nullptr) *number = *wanted;
    return wanted ? 1 : 0;
  });
}

// Bypasses handle_call(), which processes room events. An event could lower the input delay, and the input
// that relan_lockstep_wants_input() has just requested would then be rejected.
int relan_lockstep_give_input(relan_lockstep* match, const uint32_t* words) {
  return call([&]() -> int {
    runtime().refresh();
    const auto handle = find_handle<LockstepHandle>(match);
    if (!handle) return fail_handle(LockstepHandle::kName);
    if (words == nullptr) return fail_null("words");
    if (!handle->game->wanted_input())
      return fail(RELAN_AGAIN, "no input is due. Ask relan_lockstep_wants_input() first.");
    handle->game->give_input({words, handle->game->log().settings.words});
    return RELAN_OK;
  });
}

int relan_lockstep_next_frame(relan_lockstep* match, relan_lockstep_frame* frame) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (!check_output(frame, "the struct")) return RELAN_INVALID;
    Match& played = *handle.game;
    if (played.needs_hash())
      return fail(RELAN_INVALID, "the last frame has no hash. Call relan_lockstep_give_hash() after each.");
    if (played.ready() == 0) return 0;
    relan::netcode::InputFrame taken;
    played.take_frame(taken);
    write_sized(to_public(taken, played.log().settings.seed), *frame);
    return 1;
  });
}

int relan_lockstep_give_hash(relan_lockstep* match, uint32_t hash) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (!handle.game->needs_hash()) return fail(RELAN_INVALID, "no hash is owed. Give one for each frame.");
    handle.game->give_hash(hash);
    return RELAN_OK;
  });
}

int relan_lockstep_get_status(relan_lockstep* match, relan_lockstep_status* status) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (!check_output(status, "the struct")) return RELAN_INVALID;
    write_sized(status_of(handle), *status);
    return RELAN_OK;
  });
}

int relan_lockstep_get_player(relan_lockstep* match, int slot, relan_lockstep_player* player) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (!check_output(player, "the struct")) return RELAN_INVALID;
    const Match& played = *handle.game;
    const auto* stint =
        played.log().find_slot(static_cast<uint8_t>(std::clamp(slot, -1, UINT8_MAX)), played.next_frame());
    if (stint == nullptr) return fail(RELAN_INVALID, "nobody has that slot. See the status's `players`.");
    relan_lockstep_player out{
        .round_trip_us = stint->open ? static_cast<uint32_t>(played.round_trip(stint->index).count()) : 0,
        .away = stint->open && played.is_away(stint->index) ? 1 : 0};
    if (const auto left = stint->open ? played.time_left(stint->index) : std::nullopt)
      out.drop_in_ms = std::max(1U, static_cast<uint32_t>(*left / std::chrono::milliseconds(1)));
    write_text(stint->name, out.name, sizeof out.name);
    write_sized(out, *player);
    return RELAN_OK;
  });
}

int relan_lockstep_failure(relan_lockstep* match, char* text, size_t capacity) {
  return explain_failure<LockstepHandle>(match, text, capacity);
}
int relan_lockstep_drops(relan_lockstep* match, char* text, size_t capacity) {
  return list_drops<LockstepHandle>(match, text, capacity);
}

int relan_lockstep_save(relan_lockstep* match, void* buffer, size_t* size) {
  return handle_call<LockstepHandle>(match, [&](LockstepHandle& handle) -> int {
    if (size == nullptr) return fail_null("size");
    const relan::Bytes replay = handle.game->save();
    const relan::MutableBytes space = space_of(buffer, std::exchange(*size, replay.size()));
    if (space.size() < replay.size())
      return fail(RELAN_TOO_SMALL, "the replay does not fit. `size` now says what it needs.");
    std::ranges::copy(replay, space.begin());
    return RELAN_OK;
  });
}

relan_lockstep* relan_lockstep_replay(const void* data, size_t size, const char* version) {
  return call<relan_lockstep*>(nullptr, [&]() -> relan_lockstep* {
    auto loaded = Match::load(view_of(data, size), text_or(version));
    if (const auto* problem = std::get_if<std::string>(&loaded)) return fail(*problem);
    const auto handle = std::make_shared<LockstepHandle>();
    handle->game = std::move(*std::get_if<0>(&loaded));
    return static_cast<relan_lockstep*>(add_handle(handle));
  });
}

int relan_lockstep_self_test(const relan_lockstep_test* test, uint32_t* bad_frame) {
  return call([&]() -> int {
    auto validated = read_sized(test);
    if (!validated) return RELAN_INVALID;
    if (validated->create == nullptr || validated->step == nullptr || validated->destroy == nullptr)
      return fail_null("create, step and destroy");
    if (validated->players > RELAN_LOCKSTEP_MAX_PLAYERS)
      return fail(RELAN_INVALID, "there can be 16 players.");
    validated->players = or_default(validated->players, 2U);
    validated->frames = or_default(validated->frames, 3600U);
    if (std::ranges::count(validated->input_masks, 0U) == RELAN_LOCKSTEP_MAX_WORDS)
      validated->input_masks[0] = UINT16_MAX;
    const auto bad = self_test(*validated);
    if (bad && bad_frame != nullptr) *bad_frame = *bad;
    return bad ? 1 : 0;
  });
}
