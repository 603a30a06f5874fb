#include "core/room/backlog.h"

namespace relan::room {
namespace {

// The allowance's burst is this part of the longest hold: 2.3 s, or 32 KiB, with the default limits.
constexpr int kBurstsPerHold = 128;
// A sender that needs at least this long to fill a queue is ordinary: 168 kB/s with the default limit.
constexpr Duration kOrdinaryFillTime = std::chrono::seconds(100);
// How far an ordinary sender may be ahead of that rate.
constexpr Duration kOrdinaryLead = std::chrono::milliseconds(500);
// How much of the time in which a sender was slower counts towards a later burst.
constexpr Duration kOrdinaryLag = std::chrono::seconds(5);
// A sender that waits asks more often than this. After a longer gap, nobody was waiting.
constexpr Duration kLongestRefusalGap = std::chrono::seconds(5);

}  // namespace

bool Backlog::Share::is_fast(Time now) const { return is_flood || ordinary_until > now + kOrdinaryLead; }

Backlog::Backlog(size_t limit, Duration longest_hold, size_t queued)
    : limit_(limit), longest_hold_(longest_hold), queued_(queued), shares_{{.bytes = queued}} {}

void Backlog::settle(size_t queued) {
  if (queued < queued_) {
    const double kept = static_cast<double>(queued) / static_cast<double>(queued_);
    for (Share& share : shares_) share.bytes = static_cast<size_t>(static_cast<double>(share.bytes) * kept);
    std::erase_if(shares_, [](const Share& share) { return share.bytes == 0; });
    read_ += queued_ - queued;
  }
  queued_ = queued;
  if (read_ < limit_ / kStepsPerLimit) return;
  read_ = 0;
  for (Share& share : shares_) share.is_flood = false;
  first_refusal_ = last_refusal_ = kNever;
}

bool Backlog::accepts(const AddressAccount& sender, size_t size, Time now) {
  Share* share = find(sender);
  if (is_within_share(sender, (share != nullptr ? share->bytes : 0) + size, now)) return true;
  if (share != nullptr && share->is_fast(now)) share->is_flood = true;
  const bool is_ordinary =
      (share == nullptr || !share->is_flood) && time_for(size, kOrdinaryFillTime) < kOrdinaryLead;
  if (is_ordinary) return true;
  const Duration burst = longest_hold_ / kBurstsPerHold;
  if (time_for(size, 4 * longest_hold_) <= burst &&
      (share == nullptr || share->allowance.available_at(burst) <= now))
    return true;
  if (first_refusal_ == kNever || now - last_refusal_ > kLongestRefusalGap) first_refusal_ = now;
  last_refusal_ = now;
  return false;
}

void Backlog::add(const std::shared_ptr<AddressAccount>& sender, size_t size, size_t queued, Time now) {
  Share* share = find(*sender);
  if (share == nullptr) share = &shares_.emplace_back(Share{.account = sender, .ordinary_until = now});
  share->bytes += size;
  share->ordinary_until =
      std::max(share->ordinary_until, now - kOrdinaryLag) + time_for(size, kOrdinaryFillTime);
  if (!is_within_share(*sender, share->bytes, now))
    share->allowance.try_spend(std::min(time_for(size, 4 * longest_hold_), longest_hold_ / kBurstsPerHold),
                               longest_hold_, now);
  queued_ = queued;
}

Backlog::Share* Backlog::find(const AddressAccount& sender) {
  const auto found =
      std::ranges::find(shares_, &sender, [](const Share& share) { return share.account.get(); });
  return found == shares_.end() ? nullptr : &*found;
}

bool Backlog::is_within_share(const AddressAccount& sender, size_t own, Time now) const {
  return now >= sender.waits_until && fits_memory_share(own, queued_, limit_);
}

Duration Backlog::time_for(size_t size, Duration whole) const {
  const double part_of_queue = static_cast<double>(size) / static_cast<double>(limit_);
  return std::chrono::duration_cast<Duration>(whole * part_of_queue);
}

}  // namespace relan::room
