// The default gateway, with the sockets and clients that talk to the gateway. The functions block.
#pragma once

#include "apps/reach/portmap/pcp_client.h"
#include "apps/reach/portmap/upnp_client.h"
#include "platform/os/event_loop.h"

namespace relan::portmap {

struct Route {
  Ipv4 gateway;
  Ipv4 local;

  friend bool operator==(const Route&, const Route&) = default;
};

// Returns nullopt if there is no gateway, or if our own address is public. Sends nothing.
std::optional<Route> find_route();

class Router : NonCopyable {
 public:
  // Something else must wake `loop` when `is_stopping` becomes true.
  Router(os::EventLoop& loop, Route route, const std::vector<Port>& ports, std::function<bool()> is_stopping);

  // Makes or renews the mappings, by the first protocol that works.
  Outcome map();
  void remove();

  [[nodiscard]] const Route& route() const { return route_; }
  // Whether the router has answered the UPnP search after map() gave up, so that map() may now succeed.
  [[nodiscard]] bool has_late_answer() const { return awaits_location_ && location_; }

 private:
  void discover();
  void search();
  void wait(Time deadline);
  void read_packet();

  os::EventLoop& loop_;
  Route route_;
  std::function<bool()> is_stopping_;
  os::Fd socket_;  // for PCP, NAT-PMP and SSDP
  os::Watch watch_;
  PcpClient pcp_;
  UpnpClient upnp_;
  std::optional<std::string> location_;  // the URL of the router's UPnP description
  bool awaits_location_ = false;
  bool uses_upnp_ = false;
};

}  // namespace relan::portmap
