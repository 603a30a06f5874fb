#pragma once

#include "core/bytes/bytes.h"
#include "core/bytes/time.h"

namespace relan::room {

// Delay-based congestion window that limits unacknowledged bulk bytes (stream data and downloads) while
// datagrams share the link.
//
// A datagram (an urgent, droppable message) cannot overtake bytes already written to the socket, and TCP
// alone fills every buffer on the path, including those of proxies. So bulk is limited to the amount that
// adds a target delay to the RTT. Without recent datagrams there is no limit.
class BulkWindow {
 public:
  static constexpr Duration kTargetDelay = std::chrono::milliseconds(8);
  // A receiver sends an ACK after this many bulk bytes.
  static constexpr size_t kAckEvery = 4 * kKiB;
  static constexpr size_t kMinSize = 2 * kAckEvery;
  static constexpr size_t kMaxSize = 4 * kMiB;

  explicit BulkWindow(Duration target = kTargetDelay) : target_(target) {}

  void note_datagram(Time now) {
    if (now >= limited_until_) restart(now);
    limited_until_ = now + kDatagramTimeout;
  }

  void note_sent(size_t bytes) {
    in_flight_ += bytes;
    filled_ = filled_ || in_flight_ >= size_;
  }

  // `sent` is the send time of the last acknowledged byte.
  void note_acknowledged(size_t bytes, Time sent, Time now);
  // Discards all measurements, as needed for a new path.
  void restart(Time now);

  [[nodiscard]] bool is_open(Time now) const { return in_flight_ < size_ || now >= limited_until_; }

 private:
  static constexpr Duration kDatagramTimeout = std::chrono::seconds(2);

  void adjust(Duration base_rtt, Time now);
  void begin_round(Time now);

  Duration target_;
  Time limited_until_;  // the window applies until then: kDatagramTimeout after the last datagram
  size_t in_flight_ = 0;
  size_t size_ = kMinSize;
  size_t known_good_ = kMaxSize;  // the window grows quickly up to this size
  bool filled_ = false;           // the window was full in this round (one adjustment interval)

  // The minimum RTTs of this round, this 10 s period and the previous period. A minimum filters out jitter.
  Duration round_min_rtt_ = Duration::max();
  Duration period_min_rtt_ = Duration::max();
  Duration previous_min_rtt_ = Duration::max();
  Time round_start_;
  Time period_start_;
};

}  // namespace relan::room
