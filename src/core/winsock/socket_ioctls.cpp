// WinsockSocket's ioctlsocket() and WSAIoctl().
#include "core/winsock/host.h"
#include "core/winsock/socket.h"

namespace relan::winsock {
namespace {

constexpr uint32_t kIdealSendBacklog = 64 * kKiB;

template <typename Value>
IoctlResult write_output(const Value& value, MutableBytes output) {
  if (!store(value, output)) return {RELAN_WSAEFAULT};
  return {0, uint32_t{sizeof value}};
}

IoctlResult write_name_output(Family family, const SocketName& name, MutableBytes output) {
  if (output.data() == nullptr) return {RELAN_WSAEFAULT};
  return {write_name(family, name, output) ? 0 : RELAN_WSAEFAULT, static_cast<uint32_t>(name_size(family))};
}

IoctlResult list_interfaces(WinsockHost& host, MutableBytes output) {
  std::vector<AdapterInfo> adapters = host.adapters();
  adapters.push_back({.address = kLoopback, .netmask = ipv4(255, 0, 0, 0)});
  uint32_t size = 0;
  for (const AdapterInfo& adapter : adapters) {
    relan_INTERFACE_INFO info{};
    info.iiFlags = RELAN_IFF_UP | RELAN_IFF_MULTICAST;
    info.iiFlags |= adapter.broadcasts ? RELAN_IFF_BROADCAST : RELAN_IFF_POINTTOPOINT;
    if (&adapter == &adapters.back()) info.iiFlags |= RELAN_IFF_LOOPBACK;
    info.iiAddress.AddressIn = to_inet({adapter.address});
    info.iiBroadcastAddress.AddressIn = to_inet({kLimitedBroadcast});
    info.iiNetmask.AddressIn = to_inet({adapter.netmask});
    if (!store(info, output.subspan(size))) return {RELAN_WSAEFAULT, 0};
    size += sizeof info;
  }
  return {0, size};
}

}  // namespace

IoctlResult WinsockSocket::control(uint32_t command, ByteView input, MutableBytes output) {
  poll_connect();
  const auto word = load<uint32_t>(input);
  switch (command) {
    case RELAN_FIONBIO:
      if (!word || (*word == 0 && watched())) return {word ? RELAN_WSAEINVAL : RELAN_WSAEFAULT, 0};
      nonblocking = *word != 0;
      return {0, 0};
    case RELAN_FIONREAD: return write_output(static_cast<uint32_t>(available()), output);
    case RELAN_SIOCATMARK:  // on Windows, this tells that no urgent data waits
      if (!is_stream(protocol())) return {RELAN_WSAEINVAL};
      return write_output(connection_ && !connection_->urgent().empty() ? 0U : 1U, output);
    case RELAN_SIO_KEEPALIVE_VALS:
      if (input.size() < sizeof(relan_tcp_keepalive)) return {RELAN_WSAEFAULT, 0};
      return {set_option(RELAN_SOL_SOCKET, RELAN_SO_KEEPALIVE, input), 0};
    case RELAN_SIO_MULTIPOINT_LOOPBACK:
      return {set_option(RELAN_IPPROTO_IP, RELAN_IP_MULTICAST_LOOP, input), 0};
    case RELAN_SIO_MULTICAST_SCOPE: return {set_option(RELAN_IPPROTO_IP, RELAN_IP_MULTICAST_TTL, input), 0};
    // ICMP errors are never reported here, and loopback has one speed, so these have nothing to change.
    case RELAN_SIO_UDP_CONNRESET:
    case RELAN_SIO_UDP_NETRESET:
    case RELAN_SIO_LOOPBACK_FAST_PATH: return {word ? 0 : RELAN_WSAEFAULT, 0};
    case RELAN_SIO_ENABLE_CIRCULAR_QUEUEING: return {0, 0};
    case RELAN_SIO_IDEAL_SEND_BACKLOG_QUERY:
      if (state_ == State::kConnected) return write_output(kIdealSendBacklog, output);
      return {is_stream(protocol()) ? RELAN_WSAENOTCONN : RELAN_WSAEOPNOTSUPP};
    case RELAN_SIO_GET_BROADCAST_ADDRESS:
      if (is_stream(protocol()) || kind_.ipv6) return {RELAN_WSAEINVAL};
      return write_name_output(family(), Endpoint{kLimitedBroadcast}, output);
    case RELAN_SIO_GET_INTERFACE_LIST: return list_interfaces(host_, output);
    case RELAN_SIO_ROUTING_INTERFACE_QUERY: return route_query(input, output);
    case RELAN_SIO_ADDRESS_LIST_QUERY: return write_address_list(own_names(), name_size(family()), output);
    case RELAN_SIO_ADDRESS_LIST_CHANGE:
      known_address_ = adapter_address();
      armed_ |= RELAN_FD_ADDRESS_LIST_CHANGE;
      return {RELAN_WSAEWOULDBLOCK};
    default: return {RELAN_WSAEOPNOTSUPP, 0};
  }
}

// A room has no default route. Games ask for the route to a public address to learn their own address, so
// every address that is not loopback gets the adapter's.
IoctlResult WinsockSocket::route_query(ByteView input, MutableBytes output) {
  const auto to = read_name(family(), input);
  if (to.error == RELAN_WSAEAFNOSUPPORT) return {to.error};
  if (to.error == RELAN_WSAEFAULT || (to.error == 0 && to.value.address == kAnyAddress))
    return {RELAN_WSAEINVAL};
  const Ipv4 own = to.value.address.is_loopback() ? kLoopback : adapter_address();
  if (own == kAnyAddress) return {RELAN_WSAENETUNREACH};
  return write_name_output(family(), {{own}, to.error != 0 || to.value.ipv6}, output);
}

Bytes WinsockSocket::own_names() {
  Bytes names;
  for (const AdapterInfo& adapter : host_.adapters()) {
    names.resize(names.size() + name_size(family()));
    write_name(family(), {{adapter.address}, kind_.ipv6}, MutableBytes(names).last(name_size(family())));
  }
  return names;
}

Ipv4 WinsockSocket::adapter_address() {
  const std::vector<AdapterInfo> adapters = host_.adapters();
  return adapters.empty() ? kAnyAddress : adapters.front().address;
}

bool WinsockSocket::has_address_changed() { return known_address_ && *known_address_ != adapter_address(); }

}  // namespace relan::winsock
