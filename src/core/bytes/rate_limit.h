#pragma once

#include <algorithm>

#include "core/bytes/time.h"

namespace relan {

// A rate limiter (GCRA). Each use costs time, and up to `burst` of time may be used at once.
class RateLimit {
 public:
  // Returns false, and charges nothing, if the limit is reached.
  bool try_spend(Duration cost, Duration burst, Time now) {
    if (paid_until_ >= now + burst) return false;
    paid_until_ = std::max(paid_until_, now) + cost;
    return true;
  }

  // When try_spend() will next succeed.
  [[nodiscard]] Time available_at(Duration burst) const { return paid_until_ - burst + Duration(1); }

 private:
  Time paid_until_;
};

}  // namespace relan
