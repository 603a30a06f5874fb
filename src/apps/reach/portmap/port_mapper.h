// Asks the home router to forward ports to this machine, by PCP, NAT-PMP or UPnP. Renews the leases, and
// removes the mappings when destroyed. The work runs on a thread of its own, because miniupnpc blocks.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/non_copyable.h"

namespace relan::portmap {

enum class Method : uint8_t { kPcp, kNatPmp, kUpnp };

struct Status {
  enum class State : uint8_t {
    kAsking,            // there is no result yet
    kNoRouter,          // there is no IPv4 default gateway, or our own address is public
    kNoAnswer,          // the router speaks none of the protocols, or has them turned off
    kRefused,           // the router answered, and would not map the ports
    kBehindAnotherNat,  // the router's own address is not public, so a mapping is useless, and none is kept
    kMapped,
  };

  State state = State::kAsking;
  std::optional<Method> method;   // set if the router answered
  std::optional<IpEndpoint> tcp;  // these two are the public endpoints, in kMapped
  std::optional<IpEndpoint> udp;

  friend bool operator==(const Status&, const Status&) = default;
};

// "PCP", "NAT-PMP" or "UPnP".
std::string_view name(Method method);

class PortMapper : NonCopyable {
 public:
  // A port of zero is not mapped. `on_change` runs on the mapper's thread whenever status() has changed.
  PortMapper(uint16_t tcp_port, uint16_t udp_port, std::function<void()> on_change);
  // Removes the mappings, and waits at most a second for that, or 4 s with UPnP.
  ~PortMapper();

  [[nodiscard]] Status status() const;
  // Asks the router again soon. Call this function when our public address seems to have changed.
  void recheck();

 private:
  class Worker;

  std::shared_ptr<Worker> worker_;  // shared with the thread, which may outlive this object
  std::thread thread_;
};

}  // namespace relan::portmap
