#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/bytes/little_endian.h"
#include "core/room/protocol.h"

namespace relan::netcode {

using room::Index;

inline constexpr size_t kMaxPlayers = 16;
inline constexpr size_t kMaxWords = 4;     // 32-bit words in one input
inline constexpr size_t kMaxText = 63;     // bytes in a name or a version
inline constexpr uint8_t kMaxDelay = 120;  // frames
inline constexpr uint16_t kMaxHashInterval = 1024;

using Slots = uint32_t;  // one bit per player slot

// Chosen by the member that creates the match, and shared by all.
struct Settings {
  [[nodiscard]] bool is_valid() const;

  std::string version;
  uint8_t words = 1;  // 32-bit words in one player's input for one frame
  uint8_t max_players = 2;
  uint8_t start_with = 0;       // players needed to start. Zero waits for Match::start()
  uint8_t delay = 0;            // input delay in frames. Zero adapts to the RTTs
  uint16_t rate = 60;           // frames a second
  uint16_t hash_interval = 30;  // frames between two messages with state hashes
  uint32_t seed = 0;            // for the game's random numbers

  friend bool operator==(const Settings&, const Settings&) = default;
};

// The range of frames in which one player occupies a slot, with that player's inputs.
struct PlayerSpan {
  uint8_t slot = 0;
  Index index = 0;
  uint32_t ticket = 0;  // random; distinguishes the player from earlier members with the same index
  std::string name;
  uint32_t start = 0;
  uint32_t end = 0;  // the first frame without an input
  bool open = true;  // the player is still in the match
  std::vector<uint32_t> inputs;

  friend bool operator==(const PlayerSpan&, const PlayerSpan&) = default;
};

struct InputFrame {
  uint32_t number = 0;
  Slots present = 0;
  Slots joined = 0;  // players whose first frame this is
  Slots left = 0;    // players whose last frame was the previous frame
  std::array<std::array<uint32_t, kMaxWords>, kMaxPlayers> inputs{};
};

// The log of a match: its settings and every input, from which all frames can be rebuilt.
class InputHistory {
 public:
  // 64 MiB. Eight players with one word each fill it in 9 hours at 60 Hz.
  static constexpr size_t kMaxInputWords = 16 * kMiB;
  static constexpr size_t kMaxSpans = 8192;
  // The spans beyond this many become available one by one, evenly over the longest possible match, so that
  // a member who keeps joining cannot use them up.
  static constexpr size_t kUnpacedSpans = 1024;

  InputHistory() = default;
  explicit InputHistory(Settings initial) : settings(std::move(initial)) {}

  // Returns nullopt if the data is malformed.
  static std::optional<InputHistory> read(LittleReader& reader);
  void write(LittleWriter& writer) const;

  [[nodiscard]] uint32_t max_frames() const {
    return static_cast<uint32_t>(kMaxInputWords / (size_t{settings.words} * settings.max_players));
  }
  // Returns how many spans the log may have once a player is admitted at `frame`.
  [[nodiscard]] size_t span_allowance(uint32_t frame) const {
    return kUnpacedSpans + static_cast<size_t>(uint64_t{kMaxSpans - kUnpacedSpans} * frame / max_frames());
  }
  // Returns the number of frames for which all inputs are present.
  [[nodiscard]] uint32_t complete() const;
  [[nodiscard]] bool has_started() const;
  void fill(uint32_t number, InputFrame& frame) const;

  // Returns the first frame from which the slot is free, or nullopt while the slot is occupied.
  [[nodiscard]] std::optional<uint32_t> free_from(uint8_t slot) const;
  PlayerSpan* find_open(Index index);
  // Returns the player who has been in the match longest.
  [[nodiscard]] const PlayerSpan* leader() const;
  // Returns the slot's occupant in that frame, or else the next occupant.
  [[nodiscard]] const PlayerSpan* find_slot(uint8_t slot, uint32_t frame) const;

  void append(PlayerSpan& span, std::span<const uint32_t> words) const;
  // Removes a player from the match, starting at the first frame without an input from that player.
  void close(Index index);
  // Closes every span, and discards the inputs after the first `frames` frames.
  void truncate(uint32_t frames);

  Settings settings;
  std::vector<PlayerSpan> spans;  // in the order of admission

  friend bool operator==(const InputHistory&, const InputHistory&) = default;
};

}  // namespace relan::netcode
