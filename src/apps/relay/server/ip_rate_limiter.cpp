#include "apps/relay/server/ip_rate_limiter.h"

namespace relan::server {

bool IpRateLimiter::is_shut_out(const os::SocketAddress& address, Time now) {
  const std::lock_guard lock(mutex_);
  const Entry* entry = find_or_add(address, now);
  return entry != nullptr && entry->connects >= max_connects_ + kMaxRefusals;
}

bool IpRateLimiter::count(const os::SocketAddress& address, Time now) {
  const std::lock_guard lock(mutex_);
  Entry* entry = find_or_add(address, now);
  return entry == nullptr || ++entry->connects <= max_connects_;
}

IpRateLimiter::Entry* IpRateLimiter::find_or_add(const os::SocketAddress& address, Time now) {
  const ShareKey key = share_key(address);
  if (!key || max_connects_ == 0) return nullptr;
  if (now >= next_purge_) {
    next_purge_ = now + std::chrono::seconds(10);
    std::erase_if(entries_, [&](const auto& item) { return item.second.minute_ends <= now; });
  }
  if (entries_.size() >= kMaxAddresses && !entries_.contains(key)) return nullptr;
  Entry& entry = entries_[key];
  if (entry.minute_ends <= now) entry = {.minute_ends = now + std::chrono::minutes(1)};
  return &entry;
}

}  // namespace relan::server
