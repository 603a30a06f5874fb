// Tests BulkWindow with bulk and datagrams sharing a path that has an unbounded buffer.
#include "core/room/bulk_window.h"

#include <gtest/gtest.h>

#include <deque>

#include "support/random.h"

namespace relan::test::bulk_window_test {
namespace {

using namespace std::chrono_literals;

struct Outcome {
  double share = 0;  // of the path's rate
  Duration p99_wait{};
};

Outcome transfer(size_t bytes_per_second, Duration round_trip, Duration jitter, bool with_datagrams = true) {
  constexpr size_t kFrame = 4 * kKiB;
  constexpr Duration kLength = 60s;
  const Duration frame_time(kFrame * 1'000'000 / bytes_per_second);
  Random random(1);
  room::BulkWindow window;
  std::deque<std::pair<Time, Time>> in_flight;  // when sent, and when acknowledged
  std::vector<Duration> waits;
  size_t frames = 0;
  const Time start(1h);
  for (Time now = start, busy_until; now < start + kLength; now += 1ms) {
    if (with_datagrams) window.note_datagram(now);
    for (; !in_flight.empty() && in_flight.front().second <= now; in_flight.pop_front(), ++frames) {
      window.note_acknowledged(kFrame, in_flight.front().first, now);
    }
    while (window.is_open(now) && in_flight.size() < 1000) {
      window.note_sent(kFrame);
      busy_until = std::max(busy_until, now) + frame_time;
      const Duration late(random.between(0, static_cast<size_t>(jitter.count())));
      in_flight.emplace_back(now, busy_until + round_trip + late);
    }
    waits.push_back(busy_until - now);
  }
  std::ranges::sort(waits);
  return {static_cast<double>(frames) / static_cast<double>(kLength / frame_time),
          waits[waits.size() * 99 / 100]};
}

TEST(BulkWindow, FillsThePathAndKeepsItsQueueShort) {
  for (const size_t rate : {500'000U, 1'250'000U, 10'000'000U}) {
    for (const Duration round_trip : {1ms, 20ms, 100ms}) {
      for (const Duration jitter : {0ms, 10ms}) {
        SCOPED_TRACE(testing::Message()
                     << rate << " B/s, " << round_trip.count() << " us, " << jitter.count());
        const Outcome outcome = transfer(rate, round_trip, jitter);
        EXPECT_GT(outcome.share, 2.0 / 3);
        EXPECT_LT(outcome.p99_wait, 40ms);
      }
    }
  }
}

TEST(BulkWindow, SetsNoLimitWithoutDatagrams) {
  EXPECT_GT(transfer(1'250'000, 20ms, 0ms, false).p99_wait, 3s);
}

}  // namespace
}  // namespace relan::test::bulk_window_test
