#pragma once

#include "apps/cli/built_in_relay.h"
#include "apps/reach/service/host_service.h"

namespace relan::cli {

// The part of hosting that lets friends join from outside the LAN. Chooses the invite's addresses, and tells
// the player who can join.
class InternetHost {
 public:
  // Whether the machine has a global IPv6 address.
  static bool has_ipv6();

  // Starts asking the router. `own` is the address of `relay` on the LAN.
  InternetHost(const BuiltInRelay& relay, uint64_t rank, const os::SocketAddress& own);

  // The one that the router has mapped so far comes first.
  [[nodiscard]] std::vector<IpEndpoint> addresses() const { return addresses_with(service_.mapping().tcp); }
  // From now on, prints who can join with `invite`, and each change of that.
  void report_on(link::Invite invite);
  void replace_invite(link::Invite invite);  // that of report_on(), if any
  reach::HostService& service() { return service_; }

 private:
  [[nodiscard]] std::vector<IpEndpoint> addresses_with(const std::optional<IpEndpoint>& mapped) const;
  // Runs on a thread of service_.
  void report(reach::Findings findings);

  std::string ports_;
  std::vector<IpEndpoint> own_addresses_;
  std::mutex mutex_;
  std::optional<link::Invite> invite_;  // the latest that was printed; mutex_ guards these two
  std::string verdict_;
  reach::HostService service_;
};

}  // namespace relan::cli
