// ReplayWindow against a set of all counters. tests/system/test_noise.py checks Noise with another
// implementation.
#include "core/crypto/replay_window.h"

#include <gtest/gtest.h>

#include <set>

#include "support/random.h"

namespace relan::test::replay_window_test {
namespace {

TEST(ReplayWindow, AcceptsExactlyTheNewCountersWithinItsSize) {
  constexpr uint64_t kSize = crypto::ReplayWindow::kSize;
  Random random(1);
  crypto::ReplayWindow window;
  std::set<uint64_t> seen;
  uint64_t highest = 0;
  for (int i = 0; i < 100'000; ++i) {
    const uint64_t distance =
        random.one_in(200) ? kSize - 2 + random.below(5) : random.below(random.one_in(50) ? 3000 : 8);
    const uint64_t counter = random.one_in(2) ? highest + distance : highest - std::min(highest, distance);
    ASSERT_EQ(window.accept(counter), counter + kSize > highest && seen.insert(counter).second) << counter;
    highest = std::max(highest, counter);
  }
}

}  // namespace
}  // namespace relan::test::replay_window_test
