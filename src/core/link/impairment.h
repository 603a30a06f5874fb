// A link that is made worse on purpose.
#pragma once

#include "core/link/link.h"

namespace relan::link {

// Each applies in both directions.
struct Impairment {
  // Beyond these, the relay's answers would be taken for silence.
  static constexpr Duration kMaxDelay = std::chrono::milliseconds(1000);
  static constexpr Duration kMaxJitter = std::chrono::milliseconds(500);
  // While this much is held in one direction, the link takes no more.
  static constexpr size_t kMaxHeld = 1 * kMiB;

  Duration delay{};
  Duration jitter{};  // the most that is added. Messages keep their order, as on any TCP connection
  uint32_t loss_per_million = 0;  // of datagrams, which a stock relay does not tell from the rest
};

// Gives `dialer` itself if there is nothing to do.
Dialer impair(Dialer dialer, const Impairment& impairment, uint64_t seed);

}  // namespace relan::link
