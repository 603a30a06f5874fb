#pragma once

#include <deque>

#include "core/netcode/input_history.h"

namespace relan::netcode {

struct Desync {
  uint32_t frame = 0;  // the first frame whose hashes differ
  Slots odd = 0;       // the other players who are outside the majority
  bool we_diverged = false;
  bool certain = false;  // a majority exists. Otherwise `odd` holds the players who differ from us

  friend bool operator==(const Desync&, const Desync&) = default;
};

// Detects desyncs by comparing the players' state hashes with our own. Either may arrive first.
class DesyncDetector {
 public:
  // The pseudo-slot for the hashes stored in a replay.
  static constexpr uint8_t kRecording = kMaxPlayers;

  void add_own(uint32_t hash);  // our hash of the next frame
  // Returns false unless `frame` is later than the slot's previous frame.
  bool add(uint8_t slot, uint32_t frame, uint32_t hash);

  // Sets desync() once every player of the first mismatched frame has reported its hash or has left.
  void evaluate(const InputHistory& log, std::optional<uint8_t> own_slot);

  [[nodiscard]] const std::vector<uint32_t>& own() const { return own_; }
  [[nodiscard]] const std::optional<Desync>& desync() const { return desync_; }

 private:
  struct Report {
    uint32_t frame = 0;
    uint32_t hash = 0;
  };

  struct Reporter {
    std::deque<Report> early;        // for frames that we have not run yet; bounded by the inputs in the log
    uint32_t reported = 0;           // one past the last reported frame
    uint32_t compared = 0;           // one past the last compared frame
    std::optional<Report> mismatch;  // the first mismatch
  };

  void compare(Reporter& reporter);

  std::vector<uint32_t> own_;
  std::array<Reporter, kMaxPlayers + 1> reporters_;
  std::optional<uint32_t> first_bad_;  // the earliest frame with a mismatch
  std::optional<Desync> desync_;
};

}  // namespace relan::netcode
