#pragma once

#include <algorithm>
#include <cstring>

#include "wire/bytes.h"

namespace relan::test {

// SplitMix64. Unlike the standard distributions, it gives the same numbers with every library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t value = state_ += 0x9E3779B97F4A7C15;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
  }

  size_t below(size_t limit) { return static_cast<size_t>(next() % limit); }
  // Both ends included.
  size_t between(size_t low, size_t high) { return low + below(high - low + 1); }
  bool one_in(size_t count) { return below(count) == 0; }
  uint8_t byte(size_t limit = 256) { return static_cast<uint8_t>(below(limit)); }

  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  Bytes bytes(size_t size) {
    Bytes bytes(size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
      const uint64_t word = next();
      std::memcpy(&bytes[at], &word, std::min(sizeof word, size - at));
    }
    return bytes;
  }

 private:
  uint64_t state_;
};

}  // namespace relan::test
