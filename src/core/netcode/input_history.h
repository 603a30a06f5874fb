#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/bytes/little_endian.h"
#include "core/room/protocol.h"

namespace relan::netcode {

using room::Index;

inline constexpr size_t kMaxPlayers = 16;
inline constexpr size_t kMaxWords = 4;
inline constexpr size_t kMaxText = 63;  // of a name or a version
inline constexpr uint8_t kMaxDelay = 120;
inline constexpr uint16_t kMaxHashInterval = 1024;

// A bit for each slot.
using Slots = uint32_t;

// They are the founder's, and the same for everyone in a match.
struct Settings {
  [[nodiscard]] bool is_valid() const;

  std::string version;
  uint8_t words = 1;  // of one player's input to one frame
  uint8_t max_players = 2;
  uint8_t start_with = 0;  // players. Zero waits for start()
  uint8_t delay = 0;       // frames. Zero is by the round trips
  uint16_t rate = 60;      // frames a second
  uint16_t hash_interval = 30;
  uint32_t seed = 0;

  friend bool operator==(const Settings&, const Settings&) = default;
};

// One player's time in a slot.
struct Stint {
  uint8_t slot = 0;
  Index index = 0;
  uint32_t ticket = 0;  // tells it from others who had that index
  std::string name;
  uint32_t start = 0;
  uint32_t end = 0;  // the first frame for which it has no input
  bool open = true;
  std::vector<uint32_t> inputs;

  friend bool operator==(const Stint&, const Stint&) = default;
};

struct Frame {
  uint32_t number = 0;
  Slots present = 0;
  Slots joined = 0;  // this is their first
  Slots left = 0;    // the last was their last
  std::array<std::array<uint32_t, kMaxWords>, kMaxPlayers> inputs{};
};

// Every input of a match. The frames follow from it alone.
class InputHistory {
 public:
  // 64 MiB. Eight players with one word each fill it in 9 hours at 60 Hz.
  static constexpr size_t kMaxInputWords = 16 * kMiB;
  static constexpr size_t kMaxStints = 1024;

  InputHistory() = default;
  explicit InputHistory(Settings given) : settings(std::move(given)) {}

  // Nothing if it is damaged.
  static std::optional<InputHistory> read(LittleReader& reader);
  void write(LittleWriter& writer) const;

  [[nodiscard]] uint32_t max_frames() const {
    return static_cast<uint32_t>(kMaxInputWords / (size_t{settings.words} * settings.max_players));
  }
  // The first frame that lacks an input, or with no player left, the end.
  [[nodiscard]] uint32_t complete() const;
  [[nodiscard]] bool has_started() const;
  void fill(uint32_t number, Frame& frame) const;

  // The first frame from which the slot is free, or nothing while it is taken.
  [[nodiscard]] std::optional<uint32_t> free_from(uint8_t slot) const;
  Stint* find_open(Index index);
  // The player who has been there longest.
  [[nodiscard]] const Stint* leader() const;
  // Who has the slot in that frame, or else the next to have it.
  [[nodiscard]] const Stint* find_slot(uint8_t slot, uint32_t frame) const;

  void append(Stint& stint, std::span<const uint32_t> words) const;
  // Its player is out from the first frame that it has no input for.
  void close(Index index);

  Settings settings;
  std::vector<Stint> stints;  // in the order of admission

  friend bool operator==(const InputHistory&, const InputHistory&) = default;
};

}  // namespace relan::netcode
