// Implements the socket life cycle, options and ioctls of <relan/winsock.h>.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

int get_address(relan_SOCKET s, relan_sockaddr* name, int* size,
                Result<Endpoint> (WinsockSocket::*getter)()) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    const auto address = (*open.socket.*getter)();
    if (address.error != 0) return address.error;
    if (!can_hold_address(open.socket->protocol(), name, size)) return RELAN_WSAEFAULT;
    store_address(open.socket->protocol(), address.value, name, size);
    return 0;
  });
}

// For SO_LINGER with a timeout: waits for unsent bytes, and arranges a reset if the timeout expires.
int wait_for_linger(SocketHandle& open) {
  const WinsockSocket::Options& options = open.socket->options();
  if (options.linger == 0 || options.linger_seconds == 0) return 0;
  const int error =
      perform(open, deadline_after(options.linger_seconds * 1000),
              [](const WinsockSocket& socket) { return socket.unsent() > 0 ? RELAN_WSAEWOULDBLOCK : 0; });
  if (error != RELAN_WSAETIMEDOUT || !open.socket) return error;
  const relan_linger abrupt{1, 0};
  return open.socket->set_option(RELAN_SOL_SOCKET, RELAN_SO_LINGER, view_of(&abrupt, sizeof abrupt));
}

int control(WinsockSocket& socket, uint32_t command, uint32_t& argument) {
  switch (command) {
    case RELAN_FIONBIO:
      if (argument == 0 && socket.watched()) return RELAN_WSAEINVAL;
      socket.nonblocking = argument != 0;
      return 0;
    case RELAN_FIONREAD:
      argument = static_cast<uint32_t>(socket.available());
      if (argument == 0) scheduler().note_empty_poll();
      return 0;
    case RELAN_SIOCATMARK: argument = 1; return is_stream(socket.protocol()) ? 0 : RELAN_WSAEINVAL;
    default: return RELAN_WSAEOPNOTSUPP;
  }
}

Result<size_t> list_interfaces(winsock::WinsockHost& host, MutableBytes output) {
  std::vector<winsock::AdapterInfo> adapters = host.adapters();
  adapters.push_back({.address = kLoopback, .netmask = ipv4(255, 0, 0, 0)});
  size_t size = 0;
  for (const winsock::AdapterInfo& adapter : adapters) {
    relan_INTERFACE_INFO info{};
    info.iiFlags = RELAN_IFF_UP | RELAN_IFF_MULTICAST;
    info.iiFlags |= adapter.broadcasts ? RELAN_IFF_BROADCAST : RELAN_IFF_POINTTOPOINT;
    if (&adapter == &adapters.back()) info.iiFlags |= RELAN_IFF_LOOPBACK;
    info.iiAddress.AddressIn = winsock::to_inet({adapter.address});
    info.iiBroadcastAddress.AddressIn = winsock::to_inet({kLimitedBroadcast});
    info.iiNetmask.AddressIn = winsock::to_inet({adapter.netmask});
    if (!winsock::store(info, output.subspan(size))) return WsaError{RELAN_WSAEFAULT};
    size += sizeof info;
  }
  return size;
}

// Returns the size of the output.
Result<size_t> control(WinsockSocket& socket, uint32_t command, ByteView input, MutableBytes output) {
  if (command == RELAN_SIO_GET_INTERFACE_LIST) return list_interfaces(socket.host(), output);
  // ICMP port-unreachable errors are never reported here, so there is nothing to turn off.
  if (command == RELAN_SIO_UDP_CONNRESET)
    return WsaError{input.size() < sizeof(int32_t) ? RELAN_WSAEFAULT : 0};
  const auto input_word = winsock::load<uint32_t>(input);
  if (command == RELAN_FIONBIO && !input_word) return WsaError{RELAN_WSAEFAULT};
  uint32_t argument = input_word.value_or(0);
  const int error = control(socket, command, argument);
  if (error != 0 || command == RELAN_FIONBIO) return WsaError{error};
  if (!winsock::store(argument, output)) return WsaError{RELAN_WSAEFAULT};
  return sizeof argument;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_SOCKET relan_socket(int family, int type, int protocol) {
  return host_call<relan_SOCKET>(RELAN_INVALID_SOCKET, [&](const auto& host) -> Result<relan_SOCKET> {
    const auto kind = WinsockSocket::choose_kind(family, type, protocol);
    return kind.error != 0 ? WsaError{kind.error} : add_socket(host, host->winsock_host().open(kind.value));
  });
}

int relan_closesocket(relan_SOCKET s) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    const int error = wait_for_linger(open);
    if (error == 0) handles().close(s);
    return error;
  });
}

int relan_bind(relan_SOCKET s, const relan_sockaddr* name, int size) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    const auto local = relan::winsock::read_address(open.socket->protocol(), view_of(name, size));
    return local.error != 0 ? local.error : open.socket->bind(local.value);
  });
}

int relan_listen(relan_SOCKET s, int /*backlog*/) {
  return plain_socket_call(s, [](SocketHandle& open) { return open.socket->listen(); });
}

relan_SOCKET relan_accept(relan_SOCKET s, relan_sockaddr* name, int* size) {
  return static_cast<relan_SOCKET>(socket_call(s, [&](SocketHandle& open) -> Result<int> {
    if (name != nullptr && !can_hold_address(open.socket->protocol(), name, size))
      return WsaError{RELAN_WSAEFAULT};
    relan_SOCKET id = 0;
    const int error = perform(open, relan::kNever, [&](WinsockSocket& listener) {
      auto accepted = listener.accept();
      if (accepted.error == 0 && name != nullptr)
        store_address(listener.protocol(), accepted.value->peer().value, name, size);
      const auto added = add_socket(open.host, std::move(accepted));
      id = added.value;
      return added.error;
    });
    if (error != 0) return WsaError{error};
    return static_cast<int>(id);
  }));
}

int relan_connect(relan_SOCKET s, const relan_sockaddr* name, int size) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    const auto to = relan::winsock::read_address(open.socket->protocol(), view_of(name, size));
    // An all-zero address disconnects a datagram socket.
    const bool disconnects = to.error == RELAN_WSAEAFNOSUPPORT && !is_stream(open.socket->protocol()) &&
                             relan::winsock::load<uint64_t>(view_of(name, size)) == 0U;
    const int error = to.error != 0 && !disconnects ? to.error : open.socket->connect(to.value);
    if (error != RELAN_WSAEWOULDBLOCK || open.socket->nonblocking) return error;
    return perform(open, relan::kNever, &WinsockSocket::connect_result);
  });
}

int relan_shutdown(relan_SOCKET s, int how) {
  return plain_socket_call(s, [&](SocketHandle& open) { return open.socket->shutdown(how); });
}

int relan_getsockname(relan_SOCKET s, relan_sockaddr* name, int* size) {
  return get_address(s, name, size, &WinsockSocket::local);
}
int relan_getpeername(relan_SOCKET s, relan_sockaddr* name, int* size) {
  return get_address(s, name, size, &WinsockSocket::peer);
}

int relan_getsockopt(relan_SOCKET s, int level, int name, char* value, int* size) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    if (size == nullptr) return RELAN_WSAEFAULT;
    const auto written = open.socket->get_option(level, name, space_of(value, *size));
    if (written.error == 0) *size = static_cast<int>(written.value);
    return written.error;
  });
}

int relan_setsockopt(relan_SOCKET s, int level, int name, const char* value, int size) {
  return plain_socket_call(
      s, [&](SocketHandle& open) { return open.socket->set_option(level, name, view_of(value, size)); });
}

int relan_ioctlsocket(relan_SOCKET s, uint32_t command, uint32_t* argument) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    return argument == nullptr ? RELAN_WSAEFAULT : control(*open.socket, command, *argument);
  });
}

int relan_WSAIoctl(relan_SOCKET s, uint32_t command, const void* input, uint32_t input_size, void* output,
                   uint32_t capacity, uint32_t* returned, void* overlapped, void* routine) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    if (overlapped != nullptr || routine != nullptr) return RELAN_WSAEOPNOTSUPP;
    if (returned == nullptr) return RELAN_WSAEFAULT;
    const auto written =
        control(*open.socket, command, view_of(input, input_size), space_of(output, capacity));
    *returned = static_cast<uint32_t>(written.value);
    return written.error;
  });
}
