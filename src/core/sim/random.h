#pragma once

#include "core/bytes/bytes.h"

namespace relan::sim {

// The SplitMix64 generator. Unlike the standard distributions, its output is the same on every platform.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t value = state_ += 0x9E3779B97F4A7C15;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
  }

  void fill(MutableBytes bytes) {
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(next());
  }

  size_t below(size_t limit) { return static_cast<size_t>(next() % limit); }
  // Both bounds are inclusive.
  size_t between(size_t low, size_t high) { return low + below(high - low + 1); }

 private:
  uint64_t state_;
};

}  // namespace relan::sim
