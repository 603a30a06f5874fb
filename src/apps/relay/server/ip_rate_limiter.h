#pragma once

#include <map>
#include <mutex>

#include "apps/relay/server/drops.h"
#include "core/bytes/time.h"
#include "platform/os/socket.h"

namespace relan::server {

// The limits on each client address, with IPv6 taken by /64 and loopback exempt. Any thread may call it.
class IpRateLimiter {
 public:
  // Beyond this, further addresses go unlimited rather than unserved.
  static constexpr size_t kMaxAddresses = 65536;
  // An address over its limit is still heard, since it may be resuming. But each hearing can cost a TLS
  // handshake, so after this many more in the minute it is not.
  static constexpr size_t kMaxRefusals = 3000;

  // Zero is no limit.
  IpRateLimiter(size_t max_connects, size_t max_handshakes)
      : max_connects_(max_connects), max_handshakes_(max_handshakes) {}

  // Gives why not, or else must be followed by end_handshake().
  std::optional<Drop> begin_handshake(const os::SocketAddress& address, Time now);
  void end_handshake(const os::SocketAddress& address);

  // Counts a connection, and gives whether it is within the limit for the minute since the first.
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
  std::map<Key, Entry> entries_;  // not hashed, since clients choose the keys
  Time next_purge_;
};

}  // namespace relan::server
