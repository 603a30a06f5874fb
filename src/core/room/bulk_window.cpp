#include "core/room/bulk_window.h"

#include <algorithm>
#include <utility>

namespace relan::room {
namespace {

// The empty path's round trip is measured afresh this often, in case the route has changed.
constexpr Duration kPeriod = std::chrono::seconds(10);

}  // namespace

void BulkWindow::note_acknowledged(size_t bytes, Time sent, Time now) {
  in_flight_ -= bytes;
  // A smaller acknowledgement may have waited, and an older message says nothing of the present size.
  if (bytes < kAckEvery || sent < round_start_) return;
  round_least_ = std::min(round_least_, now - sent);
  period_least_ = std::min(period_least_, round_least_);
  const Duration base = std::min(period_least_, earlier_least_);
  if (sent - round_start_ >= base) adjust(base, now);
}

void BulkWindow::restart(Time now) {
  size_ = kSmallest;
  known_good_ = kLargest;
  period_least_ = earlier_least_ = Duration::max();
  period_start_ = now;
  begin_round(now);
}

void BulkWindow::adjust(Duration base, Time now) {
  constexpr auto kTarget = static_cast<uint64_t>(kTargetDelay.count());
  const auto trip = static_cast<uint64_t>(std::max(round_least_, Duration(1)).count());
  const uint64_t fitting = size_ * static_cast<uint64_t>((base + kTargetDelay).count()) / trip;
  if (round_least_ - base >= kTargetDelay / 2)
    known_good_ = static_cast<size_t>(std::min<uint64_t>(size_, fitting));

  uint64_t wanted = std::min<uint64_t>(fitting, size_ + size_ / 4);
  // A step that overshoots adds up to twice the target.
  if (size_ < known_good_)
    wanted = std::min<uint64_t>({size_ + size_ * 2 * kTarget / trip, size_ + size_ / 2, known_good_});
  if (wanted < size_ || filled_) size_ = static_cast<size_t>(std::min<uint64_t>(wanted, kLargest));

  // Halving lets our own queue drain, or each period would take it for part of the path.
  if (now - period_start_ >= kPeriod) {
    earlier_least_ = std::exchange(period_least_, Duration::max());
    period_start_ = now;
    size_ /= 2;
  }
  size_ = std::max(size_, kSmallest);
  begin_round(now);
}

void BulkWindow::begin_round(Time now) {
  round_start_ = now;
  round_least_ = Duration::max();
  filled_ = false;
}

}  // namespace relan::room
