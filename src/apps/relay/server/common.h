// What the gate and the shards share. None of it is touched for a message.
#pragma once

#include <atomic>

#include "apps/relay/server/ban_list.h"
#include "apps/relay/server/http.h"
#include "apps/relay/server/ip_rate_limiter.h"
#include "apps/relay/server/options.h"
#include "platform/tls/stream_socket.h"

namespace relan::server {

// Counts as one for as long as it lives.
class ScopedCounter {
 public:
  explicit ScopedCounter(std::atomic<size_t>& count) : count_(&count) { ++count; }
  ScopedCounter(ScopedCounter&& other) noexcept : count_(std::exchange(other.count_, nullptr)) {}
  ScopedCounter(const ScopedCounter&) = delete;
  ScopedCounter& operator=(const ScopedCounter&) = delete;
  ScopedCounter& operator=(ScopedCounter&&) = delete;
  ~ScopedCounter() {
    if (count_ != nullptr) --*count_;
  }

 private:
  std::atomic<size_t>* count_;
};

struct SharedState {
  explicit SharedState(ServerOptions given)
      : options(std::move(given)), addresses(options.max_connects, options.max_handshakes) {}

  const ServerOptions options;
  IpRateLimiter addresses;
  BanList bans;
  std::atomic<bool> is_draining = false;
  std::atomic<size_t> connections = 0;
  // Sums of the relays' counts.
  std::atomic<size_t> rooms = 0;
  std::atomic<size_t> holds = 0;
  std::atomic<size_t> detached = 0;
};

// A connection whose request has passed the gate, on its way to its room's shard.
struct Arrival {
  link::StreamSocket transport;
  ScopedCounter tally;
  os::SocketAddress client;
  bool only_to_resume = false;  // it came when the relay was full
  room::JoinRequest request;
  std::string response;  // that accepts it
  Bytes input;           // that followed the request
};

inline constexpr Refusal kBanned{403, "Forbidden", "its operator has banned your address", Drop::kBanned};

// Counts one that resumes no seat, and gives why it may not come in.
inline std::optional<Refusal> refuse_newcomer(SharedState& common, const Arrival& arrival, Time now) {
  if (!common.addresses.count(arrival.client, now)) {
    return Refusal{429, "Too Many Requests", "your address has connected too often in the last minute",
                   Drop::kTooManyConnects};
  }
  if (!arrival.only_to_resume) return std::nullopt;
  return Refusal{503, "Service Unavailable", "it has too many clients", Drop::kTooManyClients};
}

}  // namespace relan::server
