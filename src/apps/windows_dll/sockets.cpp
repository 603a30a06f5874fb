// Hooks for startup and the socket life cycle.
#include "apps/windows_dll/sockets.h"

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/game_memory.h"
#include "apps/windows_dll/overlapped.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kNoInheritance = 0x80;  // WSA_FLAG_NO_HANDLE_INHERIT

int WSAAPI WSAStartup(WORD version, WSADATA* data) {
  BrokerCall call(SocketOp::kStartUp, 0, {version});
  const int error = call.run();
  if (error == SOCKET_ERROR) return WSASYSNOTREADY;
  if (!can_write(data)) return error != 0 ? error : WSAEFAULT;
  data->wVersion = static_cast<WORD>(call.args[0]);
  data->wHighVersion = static_cast<WORD>(call.args[1]);
  data->iMaxSockets = static_cast<WORD>(call.args[2]);
  data->iMaxUdpDg = static_cast<WORD>(call.args[3]);
  std::ranges::copy("WinSock 2.0", data->szDescription);
  std::ranges::copy("Running", data->szSystemStatus);
  const std::lock_guard lock(sockets().mutex);
  if (error == 0 && ++sockets().startups == 1) add_inherited_sockets();
  return error;
}

int WSAAPI WSACleanup() {
  const std::lock_guard lock(sockets().mutex);
  if (!is_started()) return SOCKET_ERROR;
  if (--sockets().startups == 0) {
    BrokerCall(SocketOp::kCleanUp).run();
    while (!sockets().open.empty()) remove_socket(sockets().open.begin()->first);
  }
  SetLastError(0);
  return 0;
}

SOCKET open_socket(int family, int type, int protocol, bool is_overlapped) {
  const SOCKET made = add_socket(
      [&](SOCKET s) { return BrokerCall(SocketOp::kSocket, s, {family, type, protocol, is_overlapped}); });
  if (made == INVALID_SOCKET && last_error() == WSAEACCES) log_unsupported("a raw socket for more than ping");
  if (made == INVALID_SOCKET && last_error() == WSAEAFNOSUPPORT)
    log_unsupported("the address family " + std::to_string(family));
  return made;
}

SOCKET WSAAPI socket(int family, int type, int protocol) {
  return open_socket(family, type, protocol, this_thread().open_type == 0);
}

// WSADuplicateSocket() has put a handle for this process into `dwProviderReserved`.
template <typename Info>
SOCKET WSAAPI wsa_socket(int family, int type, int protocol, Info* info, GROUP /*group*/, DWORD flags) {
  if (info != nullptr) {
    if (!can_read(info)) return fail(WSAEFAULT, INVALID_SOCKET);
    if (const SOCKET shared = info->dwProviderReserved; shared != 0)
      return is_socket(shared) ? shared : fail(is_started() ? WSAEINVAL : WSANOTINITIALISED, INVALID_SOCKET);
    const auto either = [](int requested, int described) {
      return requested == FROM_PROTOCOL_INFO || requested == 0 ? described : requested;
    };
    family = either(family, info->iAddressFamily);
    type = either(type, info->iSocketType);
    protocol = either(protocol, info->iProtocol);
    if (family <= AF_UNSPEC) return fail(WSAEAFNOSUPPORT, INVALID_SOCKET);
  }
  const SOCKET s = open_socket(family, type, protocol, (flags & WSA_FLAG_OVERLAPPED) != 0);
  if (s != INVALID_SOCKET && (flags & kNoInheritance) != 0)
    SetHandleInformation(os::handle_from(s), HANDLE_FLAG_INHERIT, 0);
  return s;
}

template <typename Info>
int WSAAPI duplicate_socket(SOCKET s, DWORD process_id, Info* info) {
  if (!is_socket(s)) return SOCKET_ERROR;
  const os::Handle process(OpenProcess(PROCESS_DUP_HANDLE, FALSE, process_id));
  if (!process) return fail(WSAEINVAL);
  int size = sizeof *info;
  if (!can_write(info)) return fail(WSAEFAULT);
  describe_protocol(s, std::is_same_v<Info, WSAPROTOCOL_INFOW>, reinterpret_cast<char*>(info), &size);
  HANDLE copy = nullptr;
  if (DuplicateHandle(GetCurrentProcess(), os::handle_from(s), process.get(), &copy, 0, FALSE,
                      DUPLICATE_SAME_ACCESS) == 0)
    return fail(WSAEMFILE);
  info->dwProviderReserved = os::number_of(copy);
  if (BrokerCall(SocketOp::kShare, s, {process_id, os::number_of(copy)}).run() == 0) return 0;
  log_unsupported("a socket in a program outside the room");
  DuplicateHandle(process.get(), copy, nullptr, nullptr, 0, FALSE, DUPLICATE_CLOSE_SOURCE);
  return fail(WSAEINVAL);
}

int WSAAPI closesocket(SOCKET s) { return close_socket(s); }

int WSAAPI bind(SOCKET s, const sockaddr* name, int size) {
  return BrokerCall(SocketOp::kBind, s).name_in(name, size).run_if_started();
}
int WSAAPI listen(SOCKET s, int backlog) {
  return BrokerCall(SocketOp::kListen, s, {backlog}).run_if_started();
}
int WSAAPI shutdown(SOCKET s, int how) {
  return defer_shutdown(s, how) ? 0 : BrokerCall(SocketOp::kShutdown, s, {how}).run_if_started();
}
int WSAAPI getsockname(SOCKET s, sockaddr* name, int* size) {
  return BrokerCall(SocketOp::kLocalName, s).name_out(name, size).run_if_started();
}
int WSAAPI getpeername(SOCKET s, sockaddr* name, int* size) {
  return BrokerCall(SocketOp::kPeerName, s).name_out(name, size).run_if_started();
}

int WSAAPI connect(SOCKET s, const sockaddr* name, int size) {
  if (const std::lock_guard lock(sockets().mutex); const SocketState* socket = find_socket(s)) {
    if (socket->is_acceptor || socket->needs_context) return fail(WSAEINVAL);
  }
  return BrokerCall(SocketOp::kConnect, s).name_in(name, size).run_if_started();
}

int WSAAPI WSAConnect(SOCKET s, const sockaddr* name, int size, WSABUF* /*caller*/, WSABUF* /*callee*/,
                      QOS* /*quality*/, QOS* /*group*/) {
  return dll::connect(s, name, size);
}

SOCKET WSAAPI accept(SOCKET s, sockaddr* name, int* size) {
  const bool wants_name = name != nullptr && size != nullptr;
  if (wants_name && (!can_write(size) || !can_write(name))) return fail(WSAEFAULT, INVALID_SOCKET);
  return add_socket([&](SOCKET next) {
    return BrokerCall(SocketOp::kAccept, s, {static_cast<int64_t>(next)})
        .name_out(wants_name ? name : nullptr, size);
  });
}

// The peer is already connected when `condition` runs, as on Windows without SO_CONDITIONAL_ACCEPT.
SOCKET WSAAPI WSAAccept(SOCKET s, sockaddr* name, int* size, LPCONDITIONPROC condition, DWORD_PTR argument) {
  if (condition == nullptr) return dll::accept(s, name, size);
  SOCKADDR_STORAGE remote{};
  SOCKADDR_STORAGE local{};
  int remote_size = sizeof remote;
  int local_size = sizeof local;
  if (BrokerCall(SocketOp::kNextConnection, s)
          .name_out(&remote, &remote_size)
          .data_out(&local, &local_size)
          .run_if_started() != 0)
    return INVALID_SOCKET;
  WSABUF caller{static_cast<ULONG>(remote_size), reinterpret_cast<char*>(&remote)};
  WSABUF callee{static_cast<ULONG>(local_size), reinterpret_cast<char*>(&local)};
  WSABUF answer{};
  GROUP group = 0;
  const int verdict = condition(&caller, nullptr, nullptr, nullptr, &callee, &answer, &group, argument);
  if (verdict == CF_DEFER) return fail(WSATRY_AGAIN, INVALID_SOCKET);
  const SOCKET accepted = dll::accept(s, name, size);
  if (verdict == CF_ACCEPT || accepted == INVALID_SOCKET) return accepted;
  const linger abrupt{1, 0};
  BrokerCall(SocketOp::kSetOption, accepted, {SOL_SOCKET, SO_LINGER}).data_in(&abrupt, sizeof abrupt).run();
  close_socket(accepted);
  return fail(WSAECONNREFUSED, INVALID_SOCKET);
}

}  // namespace

ApiHooks socket_hooks() {
  return {RELAN_HOOK(WSAStartup),
          RELAN_HOOK(WSACleanup),
          RELAN_HOOK(socket),
          RELAN_HOOK_AS(WSASocketA, wsa_socket),
          RELAN_HOOK_AS(WSASocketW, wsa_socket),
          RELAN_HOOK_AS(WSADuplicateSocketA, duplicate_socket),
          RELAN_HOOK_AS(WSADuplicateSocketW, duplicate_socket),
          RELAN_HOOK(closesocket),
          RELAN_HOOK(bind),
          RELAN_HOOK(listen),
          RELAN_HOOK(shutdown),
          RELAN_HOOK(connect),
          RELAN_HOOK(WSAConnect),
          RELAN_HOOK(accept),
          RELAN_HOOK(WSAAccept),
          RELAN_HOOK(getsockname),
          RELAN_HOOK(getpeername)};
}

}  // namespace relan::windows::dll
