// State that the acceptors and the shards share. Forwarding a message touches none of it.
#pragma once

#include <atomic>

#include "apps/relay/server/ban_list.h"
#include "apps/relay/server/http.h"
#include "apps/relay/server/ip_rate_limiter.h"
#include "apps/relay/server/options.h"
#include "apps/relay/server/unproven_connections.h"
#include "platform/tls/stream_socket.h"

namespace relan::server {

// Increments a counter until destroyed. Movable.
class ScopedCounter {
 public:
  explicit ScopedCounter(std::atomic<size_t>& count) : count_(&count, [](auto* n) { --*n; }) { ++count; }

 private:
  std::unique_ptr<std::atomic<size_t>, void (*)(std::atomic<size_t>*)> count_;
};

struct SharedState {
  explicit SharedState(ServerOptions configured)
      : options(std::move(configured)),
        addresses(options.only_room ? 0 : options.max_connects,
                  options.only_room ? 0 : options.max_handshakes) {}

  const ServerOptions options;
  IpRateLimiter addresses;
  UnprovenConnections unproven;  // empty without ServerOptions::only_room
  BanList bans;
  std::optional<room::Relay::UdpPort> udp_port;  // set before the first shard is created
  std::atomic<bool> is_draining = false;         // shutting down: no new rooms are created
  std::atomic<size_t> connections = 0;
  // Sums over all shards.
  std::atomic<size_t> rooms = 0;
  std::atomic<size_t> holds = 0;     // members whose membership the relay holds if their link breaks
  std::atomic<size_t> detached = 0;  // those of `holds` whose link is down now
};

// A connection whose WebSocket request is valid but not yet answered, on its way to a shard or a service.
struct PendingUpgrade {
  link::StreamSocket transport;
  ScopedCounter counter;
  os::SocketAddress address;
  bool only_to_resume = false;  // accepted while the relay was full, so only a member may resume
  room::JoinRequest request;
  std::string response;    // the 101 response, to send if the client is admitted
  Bytes input;             // bytes received after the request
  bool may_create = true;  // false if the request has "create=0"
  std::unique_ptr<UnprovenConnections::Entry> unproven;  // set only with ServerOptions::only_room
};

inline constexpr HttpRefusal kBanned{403, "its operator has banned your address", Drop::kBanned};

// Counts a connection against its address, and returns the refusal if a limit is exceeded. Not for a member
// that is resuming.
inline std::optional<HttpRefusal> check_new_client(SharedState& shared, const PendingUpgrade& pending,
                                                   Time now) {
  if (!shared.addresses.count(pending.address, now))
    return HttpRefusal{429, "your address has connected too often in the last minute",
                       Drop::kTooManyConnects};
  if (!pending.only_to_resume) return std::nullopt;
  return HttpRefusal{503, "it has too many clients", Drop::kTooManyClients};
}

}  // namespace relan::server
