#pragma once

#include <future>
#include <map>

#include "apps/reach/service/dht_nodes.h"
#include "apps/reach/service/udp_port.h"
#include "apps/reach/tunnel/end.h"

namespace relan::reach {

// Returns the address from which this machine would send to the internet, if it has a route. Sends nothing.
std::optional<IpEndpoint> outgoing_address(int family);

// Connects a tunnel::End to the system: owns its UDP sockets, finds the machine's addresses, and supplies the
// nodes of the DHT.
class Driver : NonCopyable {
 public:
  // The machine's addresses are looked up, and unused spare sockets are closed, at this interval.
  static constexpr Duration kRefreshInterval = std::chrono::seconds(1);
  // While no node answers, the names of the bootstrap nodes are resolved again, at an interval that doubles
  // from the first to the last of these.
  static constexpr Duration kFirstResolveInterval = std::chrono::seconds(2);
  static constexpr Duration kLastResolveInterval = std::chrono::seconds(30);
  static constexpr Duration kRememberInterval = std::chrono::minutes(10);

  // Throws std::system_error if there is no socket to be had.
  Driver(os::EventLoop& loop, DhtNodes nodes);

  // The result must not outlive this object.
  tunnel::Setup setup(const room::RoomSecret& secret);
  [[nodiscard]] uint16_t port() const { return sockets_.at(0).address().port(); }

  // Has the machine's own addresses.
  [[nodiscard]] tunnel::Contact local_contact() const { return {.ipv6 = ipv6_, .lan = lan_}; }

  // False until a name has been resolved, unless nodes were remembered.
  [[nodiscard]] bool has_nodes() const { return !bootstrap_.empty(); }

  // Gives `end` the waiting packets, and runs it. `local` has the fields of the contact that the caller
  // knows.
  void run(tunnel::End& end, tunnel::Contact local,
           const std::function<void(const tunnel::End::Received&)>& deliver);
  [[nodiscard]] Time next_deadline() const;
  // Closes the sessions of `end`, and remembers its good nodes.
  void finish(tunnel::End& end);

 private:
  UdpPort* open(uint16_t socket);
  void refresh(const tunnel::End& end);
  void supply_nodes(tunnel::End& end);

  os::EventLoop& loop_;
  std::map<uint16_t, UdpPort> sockets_;
  uint64_t failed_sends_ = 0;  // not yet added to the end's counter
  std::optional<IpEndpoint> lan_;
  std::optional<IpEndpoint> ipv6_;
  Time next_refresh_;

  DhtNodes nodes_;
  std::vector<IpEndpoint> bootstrap_;
  std::vector<std::future<os::Resolved>> lookups_;
  Time next_resolve_;
  Duration resolve_interval_ = kFirstResolveInterval;
  Time next_remember_;
};

}  // namespace relan::reach
