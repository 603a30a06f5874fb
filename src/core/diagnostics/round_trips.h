#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes/time.h"

namespace relan::diagnostics {

// RTT, jitter and loss statistics over the latest probes (pings or echo requests) to a relay or peer.
class RoundTrips {
 public:
  static constexpr size_t kKept = 20;

  // Pass nullopt for a lost probe.
  void add(std::optional<Duration> sample) {
    samples_.push_back(sample);
    keep_latest(kKept);
  }

  void keep_latest(size_t count) {
    while (samples_.size() > count) samples_.pop_front();
  }

  [[nodiscard]] size_t count() const { return samples_.size(); }
  [[nodiscard]] size_t lost() const {
    return static_cast<size_t>(std::ranges::count(samples_, std::optional<Duration>()));
  }

  [[nodiscard]] std::optional<Duration> median() const {
    std::vector<Duration> times = answered();
    std::ranges::sort(times);
    return times.empty() ? std::nullopt : std::optional(times[(times.size() - 1) / 2]);
  }

  // The mean absolute difference between consecutive RTTs.
  [[nodiscard]] std::optional<Duration> jitter() const {
    const std::vector<Duration> times = answered();
    Duration sum{};
    for (size_t i = 1; i < times.size(); ++i) sum += std::chrono::abs(times[i] - times[i - 1]);
    return times.size() < 2 ? std::nullopt : std::optional(sum / (std::ssize(times) - 1));
  }

 private:
  [[nodiscard]] std::vector<Duration> answered() const {
    std::vector<Duration> times;
    for (const auto& sample : samples_) {
      if (sample) times.push_back(*sample);
    }
    return times;
  }

  std::deque<std::optional<Duration>> samples_;
};

// The RTT and the jitter at which most action games suffer noticeably.
inline constexpr Duration kHighRtt = std::chrono::milliseconds(150);
inline constexpr Duration kHighJitter = std::chrono::milliseconds(50);

// Formats as "0.3 ms" or "152 ms".
inline std::string to_text(Duration time) {
  const auto tenths = (time.count() + 50) / 100;
  return std::to_string(tenths / 10) + (tenths < 100 ? "." + std::to_string(tenths % 10) : "") + " ms";
}

}  // namespace relan::diagnostics
