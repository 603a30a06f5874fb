#include "platform/winsock/posix/network.h"

#include "platform/winsock/posix/adapters.h"
#include "platform/winsock/posix/endpoints.h"

namespace relan::os_winsock {
namespace {

using winsock::Result;
using winsock::WsaError;

// Returns the source address for `to`. Connecting a UDP socket selects a route without sending anything.
Result<Ipv4> route_to(Ipv4 to) {
  const os::Fd probe = os::make_socket(AF_INET, SOCK_DGRAM);
  if (!probe || !os::set_option(probe.get(), SOL_SOCKET, SO_BROADCAST, 1) ||
      os::connect_to(probe.get(), os::SocketAddress(Endpoint{to, 9})) != 0) {
    return WsaError{to_winsock(errno)};
  }
  return endpoint_of(os::SocketAddress::local_of(probe.get())).address;
}

}  // namespace

int to_winsock(int error) {
  switch (error) {
    case 0: return 0;
    case EACCES:
    case EPERM: return RELAN_WSAEACCES;
    case EADDRINUSE: return RELAN_WSAEADDRINUSE;
    case EADDRNOTAVAIL: return RELAN_WSAEADDRNOTAVAIL;
    case ECONNABORTED:
    case EPIPE: return RELAN_WSAECONNABORTED;
    case ECONNREFUSED: return RELAN_WSAECONNREFUSED;
    case ECONNRESET: return RELAN_WSAECONNRESET;
    case EHOSTDOWN:
    case EHOSTUNREACH: return RELAN_WSAEHOSTUNREACH;
    case EMFILE:
    case ENFILE: return RELAN_WSAEMFILE;
    case EMSGSIZE: return RELAN_WSAEMSGSIZE;
    case ENETDOWN: return RELAN_WSAENETDOWN;
    case ENETUNREACH: return RELAN_WSAENETUNREACH;
    case ENOBUFS:
    case ENOMEM: return RELAN_WSAENOBUFS;
    case ETIMEDOUT: return RELAN_WSAETIMEDOUT;
    default: return RELAN_WSAEINVAL;
  }
}

Result<EndpointPtr> PosixNetwork::bind(winsock::Protocol protocol, Endpoint local,
                                       const winsock::EndpointOptions& options) {
  if (protocol == winsock::Protocol::kEcho) return open_echo_endpoint(*this, local);
  // Windows lets a process bind one port on two addresses. POSIX needs the reuse options on both sockets.
  bool share = options.share != 0;
  for (PosixEndpoint* other : endpoints) {
    if (other->protocol != protocol || other->local().port != local.port) continue;
    other->share();
    share = true;
  }
  const bool is_tcp = protocol == winsock::Protocol::kTcp;
  os::Fd fd = bind_socket(is_tcp ? SOCK_STREAM : SOCK_DGRAM, local, share);
  if (!fd) return WsaError{to_winsock(errno)};
  auto endpoint =
      is_tcp ? make_tcp_endpoint(*this, std::move(fd), share) : make_udp_endpoint(*this, std::move(fd));
  endpoint->configure(options);
  return endpoint;
}

Result<Ipv4> PosixNetwork::source_for(Ipv4 to) {
  if (to != kLimitedBroadcast && !to.is_multicast()) return route_to(to);
  return adapters().empty() ? kLoopback : adapters_.front().address;
}

const std::vector<winsock::AdapterInfo>& PosixNetwork::adapters() {
  constexpr Ipv4 kOffLinkAddress = ipv4(192, 0, 2, 1);  // TEST-NET-1: selects the default route
  if (loop.now() >= adapters_expire_) {
    adapters_ = read_adapters(route_to(kOffLinkAddress).value);
    adapters_expire_ = loop.now() + kAdapterCacheTime;
  }
  return adapters_;
}

std::string PosixNetwork::host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

}  // namespace relan::os_winsock
