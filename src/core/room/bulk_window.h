#pragma once

#include "core/bytes/bytes.h"
#include "core/bytes/time.h"

namespace relan::room {

// How much bulk may be unacknowledged while datagrams share the link.
//
// A datagram cannot overtake what has already left us, and TCP left to itself fills every buffer on the
// path, those of proxies included. So bulk is held to what adds kTargetDelay to the round trip. With no
// datagrams to protect there is no limit.
class BulkWindow {
 public:
  static constexpr Duration kTargetDelay = std::chrono::milliseconds(8);
  // A receiver acknowledges this much at once, and the window is never less than twice that.
  static constexpr size_t kAckEvery = 4 * kKiB;
  static constexpr size_t kSmallest = 2 * kAckEvery;
  static constexpr size_t kLargest = 4 * kMiB;

  void note_datagram(Time now) {
    if (now >= limited_until_) restart(now);
    limited_until_ = now + kDatagramMemory;
  }

  void note_sent(size_t bytes) {
    in_flight_ += bytes;
    filled_ = filled_ || in_flight_ >= size_;
  }

  // `sent` is when the last of these bytes left.
  void note_acknowledged(size_t bytes, Time sent, Time now);
  // For a new path.
  void restart(Time now);

  [[nodiscard]] bool is_open(Time now) const { return in_flight_ < size_ || now >= limited_until_; }

 private:
  static constexpr Duration kDatagramMemory = std::chrono::seconds(2);

  void adjust(Duration base, Time now);
  void begin_round(Time now);

  Time limited_until_;
  size_t in_flight_ = 0;
  size_t size_ = kSmallest;
  size_t known_good_ = kLargest;  // it grows quickly up to here
  bool filled_ = false;           // in this round

  // The least round trips, which jitter does not lengthen: of this round, period and the period before.
  Duration round_least_ = Duration::max();
  Duration period_least_ = Duration::max();
  Duration earlier_least_ = Duration::max();
  Time round_start_;
  Time period_start_;
};

}  // namespace relan::room
