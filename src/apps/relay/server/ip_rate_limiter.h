#pragma once

#include <map>
#include <mutex>

#include "apps/relay/server/share_pool.h"
#include "core/bytes/time.h"

namespace relan::server {

// Limits the connections per minute from each share_key(). Thread-safe.
class IpRateLimiter {
 public:
  // When the table is full, new addresses are served without a limit.
  static constexpr size_t kMaxAddresses = 65536;
  // Requests from an address over its limit are still read, because a member that resumes is exempt. Each
  // can cost a TLS handshake, so after this many more in the minute, connections are closed unread.
  static constexpr size_t kMaxRefusals = 3000;

  // Zero disables the limit.
  explicit IpRateLimiter(size_t max_connects) : max_connects_(max_connects) {}

  // Whether the address has had kMaxRefusals refusals in its minute.
  bool is_shut_out(const os::SocketAddress& address, Time now);
  // Counts a connection, and returns whether it is within the limit. A minute starts at its first connection.
  bool count(const os::SocketAddress& address, Time now);

 private:
  struct Entry {
    Time minute_ends;
    size_t connects = 0;
  };

  Entry* find_or_add(const os::SocketAddress& address, Time now);

  size_t max_connects_;
  std::mutex mutex_;
  std::map<ShareKey, Entry> entries_;  // not a hash table, because clients choose the keys
  Time next_purge_;
};

}  // namespace relan::server
