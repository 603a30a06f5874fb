#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/non_copyable.h"

namespace relan::link {

// A guest's way to a host at whose addresses nothing answers. An open tunnel forwards a TCP port and a UDP
// port on our loopback to the host's relay. apps/reach implements this interface. No call blocks.
class Tunnel : NonCopyable {
 public:
  struct Route {
    uint32_t session = 0;  // changes when the tunnel is opened anew
    bool is_alive = false;
    IpEndpoint tcp;  // these two are on loopback
    IpEndpoint udp;
    IpEndpoint host;                      // where the tunnel's packets go
    std::optional<IpEndpoint> public_ip;  // ours, as the DHT sees it; the port is meaningless
  };

  struct Search {
    std::optional<IpEndpoint> address;  // where the host says that its relay may answer now
    std::string obstacle;               // whole sentences on why there is no tunnel
    bool is_hopeless = false;           // waiting longer is unlikely to help
  };

  enum class Event : uint8_t { kDialling, kOpenedDirectly, kOpenedThroughTunnel };

  virtual ~Tunnel() = default;

  // Asks for a tunnel, and returns the state of the search. The search ends soon after the calls do.
  virtual Search request() = 0;
  // The latest tunnel, if there has been one.
  [[nodiscard]] virtual std::optional<Route> route() const = 0;
  // From now on, only a host whose relay has a lower rank is searched for. See room::kAnyRank.
  virtual void set_rank_limit(uint64_t /*older_than*/) {}
  // As in Link.
  virtual void yield_to_datagrams() = 0;
  // Reports the progress of a link to the host, for the player.
  virtual void note(Event event) = 0;
};

}  // namespace relan::link
