#pragma once

#include "core/bytes/bytes.h"
#include "core/bytes/fair_share.h"
#include "core/bytes/rate_limit.h"

namespace relan::room {

// What the clients at one address use of one Relay's time and memory. Work is measured in bytes read or
// delivered.
struct AddressAccount {
  // After this much work in one wake-up of the event loop, the other addresses get their turn.
  static constexpr size_t kWorkPerTurn = 64 * kKiB;

  [[nodiscard]] bool must_yield(Time now) const {
    return paid_until > now || (turn == now && work >= kWorkPerTurn);
  }

  ShareKey key;
  Time paid_until;  // rate limiter (GCRA) of the work
  Time turn;        // the last wake-up with any work
  size_t work = 0;  // in that wake-up
  RateLimit large_copies;
  Time waits_until;  // until then, the address has queued more than its share for all members together
  size_t bytes = 0;  // scratch space for Relay's counts of memory
};

}  // namespace relan::room
