// A seeded random generator with helpers for building test inputs.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/bytes/bytes.h"
#include "core/sim/random.h"

namespace relan::test {

class Random : public sim::Random {
 public:
  using sim::Random::Random;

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
};

}  // namespace relan::test
