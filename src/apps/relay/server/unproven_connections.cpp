#include "apps/relay/server/unproven_connections.h"

#include <algorithm>
#include <utility>

namespace relan::server {

UnprovenConnections::Entry::Entry(UnprovenConnections& owner, const os::SocketAddress& address)
    : owner_(owner),
      allowance_(address.is_loopback() ? kLoopbackAllowance : kAllowance),
      place_(owner.entries_.insert(owner.entries_.end(), this)),
      count_(owner.counts_.try_emplace(address.prefix(address.ipv4() ? 128 : 64)).first) {
  ++count_->second;
}

UnprovenConnections::Entry::~Entry() {
  owner_.entries_.erase(place_);
  if (--count_->second == 0) owner_.counts_.erase(count_);
}

bool UnprovenConnections::evict_one() {
  if (entries_.empty()) return false;
  // Of equal elements, max_element() returns the first, which is the oldest.
  Entry* victim = *std::ranges::max_element(entries_, {}, &Entry::excess);
  // The function is moved out, because the call destroys the entry.
  std::exchange(victim->evict, nullptr)();
  return true;
}

}  // namespace relan::server
