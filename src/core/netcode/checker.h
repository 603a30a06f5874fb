#pragma once

#include <deque>

#include "core/netcode/input_history.h"

namespace relan::netcode {

struct Desync {
  uint32_t frame = 0;  // the first whose hashes differ
  Slots odd = 0;       // the other players who are outside the majority
  bool we_are_odd = false;
  bool certain = false;  // there is a majority. Without one, `odd` are those who differ from us

  friend bool operator==(const Desync&, const Desync&) = default;
};

// Compares the hashes that players report with our own, whichever comes first.
class Checker {
 public:
  // A replay's, beside the players'.
  static constexpr uint8_t kRecording = kMaxPlayers;

  void add_own(uint32_t hash);
  // A slot's frames must rise. It gives false if this one does not.
  bool add(uint8_t slot, uint32_t frame, uint32_t hash);

  // Names the odd ones once every player of that frame has been heard, or has left.
  void judge(const InputHistory& log, std::optional<uint8_t> own_slot);

  [[nodiscard]] const std::vector<uint32_t>& own() const { return own_; }
  [[nodiscard]] const std::optional<Desync>& desync() const { return desync_; }

 private:
  struct Report {
    uint32_t frame = 0;
    uint32_t hash = 0;
  };

  struct Witness {
    std::deque<Report> early;  // for frames that we have yet to run. Each has an input in the log too
    uint32_t reported = 0;     // the frames up to this
    uint32_t compared = 0;
    std::optional<Report> dissent;
  };

  void compare(Witness& witness);

  std::vector<uint32_t> own_;
  std::array<Witness, kMaxPlayers + 1> witnesses_;
  std::optional<uint32_t> first_bad_;
  std::optional<Desync> desync_;
};

}  // namespace relan::netcode
