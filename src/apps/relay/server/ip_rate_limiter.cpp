#include "apps/relay/server/ip_rate_limiter.h"

namespace relan::server {
namespace {

auto key_of(const os::SocketAddress& address) { return address.prefix(address.ipv4() ? 128 : 64); }

}  // namespace

std::optional<Drop> IpRateLimiter::begin_handshake(const os::SocketAddress& address, Time now) {
  const std::lock_guard lock(mutex_);
  Entry* entry = find_or_add(address, now);
  if (entry == nullptr) return std::nullopt;
  if (max_handshakes_ > 0 && entry->handshakes >= max_handshakes_) return Drop::kTooManyHandshakes;
  if (max_connects_ > 0 && entry->connects > max_connects_ && entry->connects - max_connects_ >= kMaxRefusals)
    return Drop::kTooManyConnects;
  ++entry->handshakes;
  return std::nullopt;
}

void IpRateLimiter::end_handshake(const os::SocketAddress& address) {
  if (address.is_loopback()) return;
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key_of(address));
  if (found != entries_.end() && found->second.handshakes > 0) --found->second.handshakes;
}

bool IpRateLimiter::count(const os::SocketAddress& address, Time now) {
  const std::lock_guard lock(mutex_);
  Entry* entry = max_connects_ > 0 ? find_or_add(address, now) : nullptr;
  return entry == nullptr || ++entry->connects <= max_connects_;
}

IpRateLimiter::Entry* IpRateLimiter::find_or_add(const os::SocketAddress& address, Time now) {
  if (address.is_loopback() || (max_connects_ == 0 && max_handshakes_ == 0)) return nullptr;
  if (now >= next_purge_) {
    next_purge_ = now + std::chrono::seconds(10);
    std::erase_if(entries_, [&](const auto& item) {
      return item.second.minute_ends <= now && item.second.handshakes == 0;
    });
  }
  const Key key = key_of(address);
  if (entries_.size() >= kMaxAddresses && !entries_.contains(key)) return nullptr;
  Entry& entry = entries_[key];
  if (entry.minute_ends <= now)
    entry = {.minute_ends = now + std::chrono::minutes(1), .handshakes = entry.handshakes};
  return &entry;
}

}  // namespace relan::server
