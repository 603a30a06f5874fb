#pragma once

#include <condition_variable>
#include <map>

#include "apps/reach/service/dht_nodes.h"
#include "apps/reach/service/findings.h"
#include "apps/reach/service/worker.h"
#include "core/room/room_secret.h"
#include "platform/os/socket.h"

namespace relan::reach {

// Makes the built-in relay of "relan host" reachable from the internet. Has the router forward the relay's
// ports, keeps the host's contact in the DHT, and forwards the tunnels of guests to the relay.
class HostService : NonCopyable {
 public:
  // How long the invite waits for the router.
  static constexpr Duration kMappingTimeout = std::chrono::milliseconds(1200);

  struct Options {
    DhtNodes nodes;
    uint64_t rank = 0;  // the relay's; see room::kAnyRank
    // Where the relay answers on this machine. A port of zero means that there is none.
    os::SocketAddress tcp;
    os::SocketAddress udp;
    bool asks_router = true;
    bool waits_for_dht = false;  // findings do not settle sooner beside a mapped port
    // Runs on the thread of each room: once the findings have settled, and then several times a second.
    std::function<void(const Findings&)> on_findings;
    // Runs on another thread, if the service ends for lack of sockets or memory.
    std::function<void(const std::string&)> on_failure;
  };

  // Starts asking the router.
  explicit HostService(Options options);

  // Returns the relay's public TCP endpoint, if the router provides one within kMappingTimeout.
  std::optional<IpEndpoint> wait_for_mapping();
  [[nodiscard]] portmap::Status mapping() const;
  // Enters the DHT for the room, and accepts its guests, until the result is destroyed. The result must not
  // outlive the service.
  [[nodiscard]] std::unique_ptr<Worker> serve(const room::RoomSecret& secret);
  // Whether an older relay has the room too. Thread-safe.
  [[nodiscard]] bool has_rival(const room::RoomSecret& secret) const;
  // Returns " name=count" for each kind of dropped packet.
  [[nodiscard]] std::string drop_summary() const;
  // Returns the guest's address if `peer` is a socket that connects a tunnel to the relay. Thread-safe.
  [[nodiscard]] std::optional<IpEndpoint> guest_behind(const IpEndpoint& peer) const;

 private:
  class Task;

  // Exists only while the socket is bound, so no other socket can have the address `local`.
  struct GuestSocket {
    IpEndpoint local;
    IpEndpoint guest;
  };

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable mapping_changed_;
  size_t mapping_changes_ = 0;  // these four are guarded by mutex_
  std::string drops_;
  std::map<std::string, bool> has_rival_;                               // by the room's name
  std::map<uint16_t, std::weak_ptr<const GuestSocket>> guest_sockets_;  // by local port
  std::optional<portmap::PortMapper> mapper_;
};

}  // namespace relan::reach
