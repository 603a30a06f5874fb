// State that the acceptors and the shards share. Forwarding a message touches none of it.
#pragma once

#include <atomic>

#include "apps/relay/server/ban_list.h"
#include "apps/relay/server/http.h"
#include "apps/relay/server/ip_rate_limiter.h"
#include "apps/relay/server/options.h"
#include "apps/relay/server/share_pool.h"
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
  explicit SharedState(ServerOptions configured);

  const ServerOptions options;
  IpRateLimiter addresses;
  // Each connection has a claim in `unproven` or `resuming`, or else belongs to a claim in `seats`.
  SharePool seats;     // members of rooms, with or without a link, and clients of services
  SharePool rooms;     // those that have members
  SharePool unproven;  // connections in their handshake, reading a page, awaiting PROOF, or closing
  SharePool resuming;  // connections that have shown a member's token or a room's secret, and await RESUME
  BanList bans;
  std::optional<room::Relay::UdpPort> udp_port;  // set before the first shard is created
  std::atomic<bool> is_draining = false;         // shutting down: no new rooms are created
  std::atomic<size_t> connections = 0;
};

// A connection whose WebSocket request is valid but not yet answered, on its way to a shard or a service.
struct PendingUpgrade {
  link::StreamSocket transport;
  ScopedCounter counter;
  os::SocketAddress address;
  ShareClaim claim;  // without an owner
  room::JoinRequest request;
  std::string response;    // the 101 response, to send if the client is admitted
  Bytes input;             // bytes received after the request
  bool may_create = true;  // false if the request has "create=0"
};

inline constexpr HttpRefusal kTooManyConnects{429, "your address has connected too often in the last minute",
                                              Drop::kTooManyConnects};
inline constexpr HttpRefusal kBanned{403, "its operator has banned your address", Drop::kBanned};

// These return null for a client that may come in.
const HttpRefusal* seat_refusal(SharePool::Verdict verdict);
const HttpRefusal* room_refusal(SharePool::Verdict verdict);
// Also counts the connection against its address. Not for a member that is resuming.
const HttpRefusal* check_new_client(SharedState& shared, const os::SocketAddress& address, Time now);

}  // namespace relan::server
