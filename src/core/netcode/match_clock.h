#pragma once

#include "core/bytes/time.h"

namespace relan::netcode {

// Measures the time in which we could have heard from the other members: our link was up, and the game kept
// calling the library. Only that time counts against a silent member, so that a player whose own link or game
// has stopped blames nobody else.
class MatchClock {
 public:
  // A longer time between two calls means that the game had stopped.
  static constexpr Duration kMaxGap = std::chrono::milliseconds(1500);

  // May be called any number of times with the same `now`.
  void advance(Time now, bool link_down) {
    if (last_call_ == Time()) last_call_ = last_listened_ = listening_since_ = now;
    const Duration gap = now - last_call_;
    last_call_ = now;
    if (link_down || gap > kMaxGap) {
      listening_since_ = now;
      absence_ = now - last_listened_;
      return;
    }
    elapsed_ += gap;
    // The link may be reported down just after a gap. Both then count as one absence.
    if (now > listening_since_ + kMaxGap || absence_ == Duration()) last_listened_ = now;
  }

  // The total time for which we have listened.
  [[nodiscard]] Duration elapsed() const { return elapsed_; }
  // How long we have listened without a break.
  [[nodiscard]] Duration unbroken() const { return last_call_ - listening_since_; }
  // The length of the last break.
  [[nodiscard]] Duration absence() const { return absence_; }

 private:
  Time last_call_;
  Time last_listened_;
  Time listening_since_;
  Duration elapsed_{};
  Duration absence_{};
};

}  // namespace relan::netcode
