#include "core/paths/path_meter.h"

namespace relan::paths {
namespace {

// A missing packet counts as lost only once a packet this far after it has arrived, to allow for reordering.
constexpr uint64_t kReorderDistance = 3;
constexpr double kLossGain = 1.0 / 128;
// The lowest RTT is that of one or two such periods, so that a longer route is not congestion for ever.
constexpr Duration kMinRttPeriod = std::chrono::minutes(3);
// A pause lasts until there has been no sign of congestion for this long.
constexpr Duration kCalmTime = std::chrono::seconds(2);

}  // namespace

PathMeter::PathMeter(uint64_t first_counter, Duration rtt, Time now)
    : next_counter_(first_counter),
      next_unacknowledged_(first_counter),
      next_unjudged_(first_counter),
      rtt_(rtt),
      min_rtt_{rtt, rtt},
      period_end_(now + kMinRttPeriod) {}

bool PathMeter::handle_ack(const AckFrame& ack, Time now) {
  if (ack.highest < next_unacknowledged_ || ack.highest >= next_counter_) return false;
  next_unacknowledged_ = ack.highest + 1;
  if (next_counter_ - ack.highest <= sent_at_.size())
    add_rtt(std::max(now - sent_at_[ack.highest % sent_at_.size()] - ack.delay, Duration()), now);
  // In a fast flow, an ACK's 64 bits cover only a sample of the packets.
  next_unjudged_ = std::max(next_unjudged_, ack.highest - std::min<uint64_t>(ack.highest, 63));
  for (; next_unjudged_ <= ack.highest; ++next_unjudged_) {
    const uint64_t distance = ack.highest - next_unjudged_;
    const bool lost = (ack.received >> distance & 1) == 0;
    if (lost && distance < kReorderDistance) break;
    add_outcome(lost, now);
  }
  return true;
}

void PathMeter::add_rtt(Duration sample, Time now) {
  rtt_ += (sample - rtt_) / 8;
  if (now >= period_end_) {
    min_rtt_ = {sample, min_rtt_[0]};
    period_end_ = now + kMinRttPeriod;
  }
  min_rtt_[0] = std::min(min_rtt_[0], sample);
  if (rtt_ > std::min(min_rtt_[0], min_rtt_[1]) + kCongestedDelay) pause(now);
}

void PathMeter::add_outcome(bool lost, Time now) {
  loss_ += ((lost ? 1 : 0) - loss_) * kLossGain;
  weight_ += (1 - weight_) * kLossGain;
  if (std::exchange(last_was_lost_, lost) && lost) bursty_until_ = now + kRepairTime;
  if (!lost) return;
  lossy_until_ = now + kRepairTime;
  // A full link with a short queue adds no delay. There, repeats raise the loss far above the random kind.
  if (loss_ >= kCongestedLoss) pause(now);
}

void PathMeter::pause(Time now) {
  if (repeats(now) > 0) {
    if (now >= paused_until_ + kRepairTime) next_pause_ = kFirstPause;
    paused_until_ = now + std::exchange(next_pause_, std::min(2 * next_pause_, kMaxPause));
  }
  paused_until_ = std::max(paused_until_, now + kCalmTime);
}

uint8_t PathMeter::repeats(Time now) const {
  if (now >= lossy_until_ || now < paused_until_) return 0;
  return loss_ > kHeavyLoss || now < bursty_until_ ? 2 : 1;
}

std::optional<double> PathMeter::loss() const {
  return weight_ > 0 ? std::optional(loss_ / weight_) : std::nullopt;
}

}  // namespace relan::paths
