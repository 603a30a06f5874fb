#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace relan::test {

// How many seeds a randomised test runs: RELAN_SCHEDULES, or else `usual`.
inline uint64_t schedule_count(uint64_t usual) {
  const char* asked = std::getenv("RELAN_SCHEDULES");  // NOLINT(concurrency-mt-unsafe)
  return asked == nullptr ? usual : std::stoull(asked);
}

}  // namespace relan::test
