#pragma once

#include "core/paths/frames.h"

namespace relan::paths {

// Measures the round-trip time and the packet loss of the UDP path to one peer, from the peer's ACKs, and
// decides how often to repeat each datagram. A new route gets a new meter.
class PathMeter {
 public:
  // Datagrams are repeated for this long after the last loss.
  static constexpr Duration kRepairTime = std::chrono::seconds(10);
  // Above this share of loss, or after two losses in a row, each datagram is repeated twice instead of once.
  static constexpr double kHeavyLoss = 0.03;
  // The path counts as congested above this share of loss, or with this much delay on top of its lowest RTT.
  static constexpr double kCongestedLoss = 0.25;
  static constexpr Duration kCongestedDelay = std::chrono::milliseconds(30);
  // Repair pauses for at least this long when congestion begins. If the congestion returns soon after the
  // pause, the repeats are its likely cause, and the pause doubles, up to kMaxPause.
  static constexpr Duration kFirstPause = std::chrono::seconds(5);
  static constexpr Duration kMaxPause = std::chrono::seconds(160);

  // `first_counter` is that of the next packet. `rtt` is from the probe that proved the path.
  PathMeter(uint64_t first_counter, Duration rtt, Time now);

  // Continues after a failure of the path. What is known about congestion still holds.
  void resume(uint64_t first_counter) {
    next_counter_ = next_unacknowledged_ = next_unjudged_ = first_counter;
  }

  // Call for each packet, in the order of their counters.
  void note_sent(Time now) { sent_at_[next_counter_++ % sent_at_.size()] = now; }
  // Returns whether the ACK covers a packet of this path that no earlier ACK covered.
  bool handle_ack(const AckFrame& ack, Time now);
  // Takes the RTT of a probe. A lower RTT applies at once, since the first answer may have been held up.
  void handle_probe(Duration rtt, Time now) {
    rtt_ = std::min(rtt_, rtt);
    add_rtt(rtt, now);
  }
  // Pauses repair. Call on a sign of congestion.
  void pause(Time now);

  // How often to repeat a datagram that is sent now: 0, 1 or 2 times.
  [[nodiscard]] uint8_t repeats(Time now) const;
  [[nodiscard]] Duration rtt() const { return rtt_; }
  // The share of about the last 128 packets that was lost, before repair. Empty until there is an ACK.
  [[nodiscard]] std::optional<double> loss() const;

 private:
  void add_rtt(Duration sample, Time now);
  void add_outcome(bool lost, Time now);

  std::array<Time, 128> sent_at_{};  // of the most recent packets, by counter
  uint64_t next_counter_;
  uint64_t next_unacknowledged_;
  uint64_t next_unjudged_;  // the first packet that has been counted as neither received nor lost

  Duration rtt_;                     // smoothed
  std::array<Duration, 2> min_rtt_;  // in the current and the previous period
  Time period_end_;

  double loss_ = 0;    // a moving average that starts at zero
  double weight_ = 0;  // the same average of all ones, which corrects for that start
  bool last_was_lost_ = false;
  Time lossy_until_;
  Time bursty_until_;
  Time paused_until_;
  Duration next_pause_ = kFirstPause;
};

}  // namespace relan::paths
