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
    room::RoomSecret secret;
    DhtNodes nodes;
    // Where the relay answers on this machine. A port of zero means that there is none.
    os::SocketAddress tcp;
    os::SocketAddress udp;
    bool asks_router = true;
    bool waits_for_dht = false;  // findings do not settle sooner beside a mapped port
    // Runs on another thread: once the findings have settled, and then several times a second.
    std::function<void(const Findings&)> on_findings;
    // Runs on another thread, if the service ends for lack of sockets or memory.
    std::function<void(const std::string&)> on_failure;
  };

  // Starts asking the router.
  explicit HostService(Options options);

  // Returns the relay's public TCP endpoint, if the router provides one within kMappingTimeout.
  std::optional<IpEndpoint> wait_for_mapping();
  // Enters the DHT, and accepts guests.
  void start();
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

  [[nodiscard]] portmap::Status mapping() const;

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable mapping_changed_;
  size_t mapping_changes_ = 0;  // these three are guarded by mutex_
  std::string drops_;
  std::map<uint16_t, std::weak_ptr<const GuestSocket>> guest_sockets_;  // by local port
  std::optional<portmap::PortMapper> mapper_;
  std::optional<Worker> worker_;
};

}  // namespace relan::reach
