#pragma once

#include "apps/relay/server/stats.h"
#include "core/room/relay.h"
#include "platform/os/event_loop.h"
#include "platform/os/sync.h"

namespace relan::server {

// Connects a room::UdpRelay to a socket. One port serves the keyed rooms of all shards. Use a UdpPort only on
// its loop's thread.
class UdpPort : NonCopyable {
 public:
  // `socket` is from os::udp_socket().
  UdpPort(os::EventLoop& loop, os::Fd socket, const room::RelayLimits& limits);

  [[nodiscard]] const os::SocketAddress& address() const { return address_; }

  // Returns the argument for room::Relay::set_udp_port(), whose functions any thread may call. Without
  // `advertised`, members reach this port at the IP address of their link.
  room::Relay::UdpPort offer(const std::optional<IpEndpoint>& advertised);

  [[nodiscard]] UdpTotals totals() const;

 private:
  void receive_some();
  std::optional<room::UdpRelay::Output> handle_packet(const room::UdpRelay::Flow& flow, ByteView packet);

  os::EventLoop& loop_;
  os::Fd socket_;
  os::SocketAddress address_;
  os::Watch watch_;
  Bytes buffer_;
  UdpTotals totals_;  // without the drops that relay_ and the system count
  mutable os::Mutex mutex_;
  room::UdpRelay relay_;  // guarded by mutex_, because the shards' threads add and remove members
};

}  // namespace relan::server
