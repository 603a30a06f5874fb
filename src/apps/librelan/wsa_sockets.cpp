// Implements the socket life cycle, options and ioctls of <relan/winsock.h>.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

int get_address(relan_SOCKET s, relan_sockaddr* name, int* size,
                Result<winsock::SocketName> (WinsockSocket::*getter)()) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    const auto address = (*open.socket.*getter)();
    if (address.error != 0) return address.error;
    if (!can_hold_name(open.socket->family(), name, size)) return RELAN_WSAEFAULT;
    store_name(open.socket->family(), address.value, name, size);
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

// WSARecvMsg() is the only extension that works without overlapped I/O.
winsock::IoctlResult find_extension(ByteView guid, MutableBytes output) {
  constexpr std::array<uint32_t, 4> kRecvMsg{0xF689D7C8, 0x436B6F1F, 0x4FE5538A, 0x22C351E3};
  if (winsock::load<std::array<uint32_t, 4>>(guid) != kRecvMsg) return {RELAN_WSAEINVAL};
  if (!winsock::store(&relan_WSARecvMsg, output)) return {RELAN_WSAEFAULT};
  return {0, uint32_t{sizeof(&relan_WSARecvMsg)}};
}

}  // namespace

winsock::IoctlResult control(SocketHandle& open, uint32_t command, ByteView input, MutableBytes output) {
  if (command == RELAN_FIONREAD && open.socket->available() == 0) scheduler().note_empty_poll();
  const winsock::IoctlResult result = open.socket->control(command, input, output);
  if (result.error != RELAN_WSAEWOULDBLOCK) return result;
  const auto await_change = [](WinsockSocket& socket) {
    return socket.has_address_changed() ? 0 : RELAN_WSAEWOULDBLOCK;
  };
  const int error = perform(open, kNever, await_change);
  return {error, error == 0 ? std::optional(0U) : std::nullopt};
}

}  // namespace relan::librelan

using namespace relan::librelan;

relan_SOCKET relan_socket(int family, int type, int protocol) {
  return host_call<relan_SOCKET>(RELAN_INVALID_SOCKET, [&](const auto& host) -> Result<relan_SOCKET> {
    const auto kind = WinsockSocket::choose_kind(family, type, protocol);
    relan_WSASetLastError(0);
    return kind.error != 0 ? WsaError{kind.error} : add_socket(host, host->winsock_host().open(kind.value));
  });
}

// Keeps the last error, which games often read only after they have closed the failed socket.
int relan_closesocket(relan_SOCKET s) {
  const int last_error = relan_WSAGetLastError();
  const int result = plain_socket_call(s, [&](SocketHandle& open) {
    const int error = wait_for_linger(open);
    if (error == 0) handles().close(s);
    return error;
  });
  if (result == 0) relan_WSASetLastError(last_error);
  return result;
}

int relan_bind(relan_SOCKET s, const relan_sockaddr* name, int size) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    const auto local = relan::winsock::read_name(open.socket->family(), view_of(name, size));
    if (local.error == RELAN_WSAENETUNREACH) return int{RELAN_WSAEADDRNOTAVAIL};
    return local.error != 0 ? local.error : open.socket->bind(local.value);
  });
}

int relan_listen(relan_SOCKET s, int /*backlog*/) {
  return plain_socket_call(s, [](SocketHandle& open) { return open.socket->listen(); });
}

relan_SOCKET relan_accept(relan_SOCKET s, relan_sockaddr* name, int* size) {
  return static_cast<relan_SOCKET>(socket_call(s, [&](SocketHandle& open) -> Result<int> {
    const bool wants_name = name != nullptr && size != nullptr;
    if (wants_name && !can_hold_name(open.socket->family(), name, size)) return WsaError{RELAN_WSAEFAULT};
    relan_SOCKET id = 0;
    const int error = perform(open, relan::kNever, [&](WinsockSocket& listener) {
      auto accepted = listener.accept();
      if (accepted.error == 0 && wants_name)
        store_name(listener.family(), accepted.value->peer().value, name, size);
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
    const auto to = relan::winsock::read_name(open.socket->family(), view_of(name, size));
    // An all-zero address disconnects a datagram socket.
    const bool disconnects = to.error == RELAN_WSAEAFNOSUPPORT && !is_stream(open.socket->protocol()) &&
                             relan::winsock::load<uint64_t>(view_of(name, size)) == 0U;
    const int error = to.error != 0 && !disconnects ? to.error : open.socket->connect(to.value);
    if (error != RELAN_WSAEWOULDBLOCK || open.socket->nonblocking || sys::this_thread().never_blocks)
      return error;
    const int result = perform(open, relan::kNever, &WinsockSocket::connect_result);
    if (open.socket) open.socket->clear_error();
    return result;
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
  return plain_socket_call(s, [&](SocketHandle& open) {
    return open.socket->set_option(level, name, view_of(value, relan::winsock::option_size(level, size)));
  });
}

int relan_ioctlsocket(relan_SOCKET s, uint32_t command, uint32_t* argument) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    if (argument == nullptr) return int{RELAN_WSAEFAULT};
    return control(open, command, view_of(argument, sizeof *argument), space_of(argument, sizeof *argument))
        .error;
  });
}

int relan_WSAIoctl(relan_SOCKET s, uint32_t command, const void* input, uint32_t input_size, void* output,
                   uint32_t capacity, uint32_t* returned, void* overlapped, void* routine) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    if (overlapped != nullptr || routine != nullptr) return RELAN_WSAEOPNOTSUPP;
    if (returned == nullptr) return RELAN_WSAEFAULT;
    const auto result = command == RELAN_SIO_GET_EXTENSION_FUNCTION_POINTER
                            ? find_extension(view_of(input, input_size), space_of(output, capacity))
                            : control(open, command, view_of(input, input_size), space_of(output, capacity));
    if (result.size) *returned = *result.size;
    return result.error;
  });
}
