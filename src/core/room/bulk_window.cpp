#include "core/room/bulk_window.h"

#include <algorithm>
#include <utility>

namespace relan::room {
namespace {

// The base RTT (the RTT without queueing) is remeasured this often, in case the route has changed.
constexpr Duration kPeriod = std::chrono::seconds(10);

}  // namespace

void BulkWindow::note_acknowledged(size_t bytes, Time sent, Time now) {
  in_flight_ -= bytes;
  // Skip misleading RTT samples: a small ACK may have been delayed, and older data predates this window size.
  if (bytes < kAckEvery || sent < round_start_) return;
  round_min_rtt_ = std::min(round_min_rtt_, now - sent);
  period_min_rtt_ = std::min(period_min_rtt_, round_min_rtt_);
  const Duration base_rtt = std::min(period_min_rtt_, previous_min_rtt_);
  if (sent - round_start_ >= base_rtt) adjust(base_rtt, now);
}

void BulkWindow::restart(Time now) {
  size_ = kMinSize;
  known_good_ = kMaxSize;
  period_min_rtt_ = previous_min_rtt_ = Duration::max();
  period_start_ = now;
  begin_round(now);
}

void BulkWindow::adjust(Duration base_rtt, Time now) {
  const auto target = static_cast<uint64_t>(target_.count());
  const auto rtt = static_cast<uint64_t>(std::max(round_min_rtt_, Duration(1)).count());
  // The window size at which the RTT would be base_rtt + target_.
  const uint64_t fitting = size_ * static_cast<uint64_t>((base_rtt + target_).count()) / rtt;
  if (round_min_rtt_ - base_rtt >= target_ / 2)
    known_good_ = static_cast<size_t>(std::min<uint64_t>(size_, fitting));

  uint64_t wanted = std::min<uint64_t>(fitting, size_ + size_ / 4);
  // Below the known good size, grow faster: an overshoot adds at most twice the target delay.
  if (size_ < known_good_)
    wanted = std::min<uint64_t>({size_ + size_ * 2 * target / rtt, size_ + size_ / 2, known_good_});
  if (wanted < size_ || filled_) size_ = static_cast<size_t>(std::min<uint64_t>(wanted, kMaxSize));

  // Halve the window to empty the buffers on the path. Full buffers would inflate the next base RTT.
  if (now - period_start_ >= kPeriod) {
    previous_min_rtt_ = std::exchange(period_min_rtt_, Duration::max());
    period_start_ = now;
    size_ /= 2;
  }
  size_ = std::max(size_, kMinSize);
  begin_round(now);
}

void BulkWindow::begin_round(Time now) {
  round_start_ = now;
  round_min_rtt_ = Duration::max();
  filled_ = false;
}

}  // namespace relan::room
