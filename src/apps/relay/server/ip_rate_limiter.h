#pragma once

#include <map>
#include <mutex>

#include "apps/relay/server/drops.h"
#include "core/bytes/time.h"
#include "platform/os/socket.h"

namespace relan::server {

// Limits connections per minute and concurrent handshakes for each IPv4 address or IPv6 /64. Loopback is
// exempt. Thread-safe.
class IpRateLimiter {
 public:
  // When the table is full, new addresses are served without a limit.
  static constexpr size_t kMaxAddresses = 65536;
  // Requests from an address over its limit are still read, because a member that resumes is exempt. Each
  // can cost a TLS handshake, so after this many more in the minute, connections are closed unread.
  static constexpr size_t kMaxRefusals = 3000;

  // Zero disables a limit.
  IpRateLimiter(size_t max_connects, size_t max_handshakes)
      : max_connects_(max_connects), max_handshakes_(max_handshakes) {}

  // Returns the reason to drop the connection. If there is none, call end_handshake() later.
  std::optional<Drop> begin_handshake(const os::SocketAddress& address, Time now);
  void end_handshake(const os::SocketAddress& address);

  // Counts a connection, and returns whether it is within the limit. A minute starts at its first connection.
  bool count(const os::SocketAddress& address, Time now);

 private:
  using Key = std::array<uint8_t, 16>;

  struct Entry {
    Time minute_ends;
    size_t connects = 0;
    size_t handshakes = 0;
  };

  Entry* find_or_add(const os::SocketAddress& address, Time now);

  size_t max_connects_;
  size_t max_handshakes_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;  // not a hash table, because clients choose the keys
  Time next_purge_;
};

}  // namespace relan::server
