#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/bytes/time.h"

namespace relan {

// A histogram of durations with fixed buckets.
struct Histogram {
  // Inclusive upper bounds of the buckets, in microseconds. A final bucket counts longer durations.
  static constexpr std::array<int64_t, 12> kBounds{50,     100,    250,    500,     1'000,   2'500,
                                                   10'000, 25'000, 50'000, 100'000, 250'000, 1'000'000};

  void add(Duration time) {
    size_t bucket = 0;
    while (bucket < kBounds.size() && time.count() > kBounds[bucket]) ++bucket;
    ++buckets[bucket];
    ++count;
    sum += std::max(time, Duration());
  }

  Histogram& operator+=(const Histogram& other) {
    for (size_t i = 0; i < buckets.size(); ++i) buckets[i] += other.buckets[i];
    count += other.count;
    sum += other.sum;
    return *this;
  }

  std::array<uint64_t, kBounds.size() + 1> buckets{};
  uint64_t count = 0;
  Duration sum{};
};

}  // namespace relan
