#include "platform/winsock/network.h"

#include "platform/winsock/adapters.h"
#include "platform/winsock/ports.h"

namespace relan::posix_winsock {
namespace {

using winsock::Error;
using winsock::Result;

// Returns the source address for `to`. Connecting a UDP socket selects a route without sending anything.
Result<Ipv4> route_to(Ipv4 to) {
  const os::Fd probe = os::make_socket(AF_INET, SOCK_DGRAM);
  if (!probe || !os::set_option(probe.get(), SOL_SOCKET, SO_BROADCAST, 1) ||
      os::connect_to(probe.get(), os::SocketAddress(Endpoint{to, 9})) != 0) {
    return Error{to_winsock(errno)};
  }
  return endpoint_of(os::SocketAddress::local_of(probe.get())).address;
}

}  // namespace

Result<std::unique_ptr<winsock::Port>> PosixNetwork::bind(winsock::Protocol protocol, Endpoint local,
                                                          const winsock::PortOptions& options) {
  if (protocol == winsock::Protocol::kEcho) return open_echo_port(*this, local);
  // Windows lets a process bind one port on two addresses. POSIX needs the reuse options on both sockets.
  bool share = options.share != 0;
  for (PosixPort* other : ports) {
    if (other->protocol != protocol || other->local().port != local.port) continue;
    other->share();
    share = true;
  }
  auto port = protocol == winsock::Protocol::kTcp ? open_tcp_port(*this, local, share)
                                                  : open_udp_port(*this, local, share);
  if (port.error == 0) port.value->configure(options);
  return port;
}

Result<Ipv4> PosixNetwork::source_for(Ipv4 to) {
  if (to != kLimitedBroadcast && !to.is_multicast()) return route_to(to);
  return adapters().empty() ? kLoopback : adapters_.front().address;
}

const std::vector<winsock::Adapter>& PosixNetwork::adapters() {
  constexpr Ipv4 kOffLinkAddress = ipv4(192, 0, 2, 1);
  if (loop.now() >= adapters_expire_) {
    adapters_ = read_adapters(route_to(kOffLinkAddress).value);
    adapters_expire_ = loop.now() + kAdapterLifetime;
  }
  return adapters_;
}

std::string PosixNetwork::host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

}  // namespace relan::posix_winsock
