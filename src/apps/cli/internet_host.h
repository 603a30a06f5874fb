#pragma once

#include "apps/reach/service/host_service.h"
#include "apps/relay/server/server.h"
#include "core/link/invite.h"

namespace relan::cli {

// The part of "relan host" that lets friends join from outside the LAN. Chooses the invite's addresses, and
// tells the player who can join.
class InternetHost {
 public:
  // Whether the machine has a global IPv6 address.
  static bool has_ipv6();

  // Blocks for up to reach::HostService::kMappingTimeout. `own` is the address of `relay` on the LAN, and
  // `ports` is as in "TCP and UDP port 9000".
  InternetHost(const room::RoomSecret& secret, const server::Server& relay, const os::SocketAddress& own,
               std::string ports, bool quiet);

  [[nodiscard]] const link::Invite& invite() const { return invite_; }
  // Call after printing the invite.
  void start() { service_.start(); }
  [[nodiscard]] std::string drop_summary() const { return service_.drop_summary(); }
  [[nodiscard]] std::optional<IpEndpoint> guest_behind(const IpEndpoint& peer) const {
    return service_.guest_behind(peer);
  }

 private:
  link::Invite make_invite(const room::RoomSecret& secret, const std::optional<IpEndpoint>& mapped);
  // Runs on the thread of service_.
  void report(reach::Findings findings);

  std::string ports_;
  std::vector<IpEndpoint> own_addresses_;
  std::optional<IpEndpoint> mapped_;  // in the latest invite
  link::Invite invite_;               // the first one
  std::string verdict_;
  reach::HostService service_;  // last, because its thread uses the fields above
};

}  // namespace relan::cli
