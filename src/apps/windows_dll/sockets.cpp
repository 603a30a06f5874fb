// Hooks for startup, the socket life cycle, options and ioctls.
#include "apps/windows_dll/sockets.h"

#include <mswsock.h>

#include "apps/windows_dll/api_hooks.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {

SocketTable& sockets() {
  static auto* const instance = new SocketTable;
  return *instance;
}

bool is_started() {
  const std::lock_guard lock(sockets().mutex);
  return sockets().startups > 0 || fail(WSANOTINITIALISED, false);
}

SocketState* find_socket(SOCKET s) {
  const auto found = sockets().open.find(s);
  if (found != sockets().open.end()) return &found->second;
  return is_started() ? fail(WSAENOTSOCK, nullptr) : nullptr;
}

namespace {

void remove_socket(SOCKET s) {
  const std::lock_guard lock(sockets().mutex);
  auto node = sockets().open.extract(s);
  if (!node) return;
  cancel_overlapped(s, node.mapped(), [](const OverlappedOp& /*operation*/) { return true; });
  CloseHandle(os::handle_from(s));
}

// Allocates a handle and registers the socket. `make` asks relan.exe to create a socket with that handle.
SOCKET add_socket(const SocketState& kind, const std::function<int(SOCKET)>& make) {
  const DWORD saved_error = GetLastError();
  const SOCKET s = os::number_of(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  SetLastError(s == 0 ? WSAENOBUFS : saved_error);
  if (s == 0) return INVALID_SOCKET;
  if (make(s) != 0) {
    CloseHandle(os::handle_from(s));
    return INVALID_SOCKET;
  }
  const std::lock_guard lock(sockets().mutex);
  sockets().open[s] = {kind.family, kind.type, kind.protocol};
  return s;
}

int WSAAPI WSAStartup(WORD version, WSADATA* data) {
  BrokerCall call(SocketOp::kStartUp, 0, {version});
  const int error = call.run();
  if (error == SOCKET_ERROR) return WSASYSNOTREADY;
  if (data == nullptr) return error != 0 ? error : WSAEFAULT;
  data->wVersion = static_cast<WORD>(call.args[0]);
  data->wHighVersion = static_cast<WORD>(call.args[1]);
  data->iMaxSockets = static_cast<WORD>(call.args[2]);
  data->iMaxUdpDg = static_cast<WORD>(call.args[3]);
  std::ranges::copy("WinSock 2.0", data->szDescription);
  std::ranges::copy("Running", data->szSystemStatus);
  const std::lock_guard lock(sockets().mutex);
  if (error == 0) ++sockets().startups;
  return error;
}

int WSAAPI WSACleanup() {
  const std::lock_guard lock(sockets().mutex);
  if (!is_started()) return SOCKET_ERROR;
  if (--sockets().startups > 0) return 0;
  BrokerCall(SocketOp::kCleanUp).run();
  while (!sockets().open.empty()) remove_socket(sockets().open.begin()->first);
  return 0;
}

SOCKET WSAAPI socket(int family, int type, int protocol) {
  return add_socket({family, type, protocol}, [&](SOCKET s) {
    return BrokerCall(SocketOp::kSocket, s, {family, type, protocol}).run_if_started();
  });
}

template <typename Info>
SOCKET WSAAPI wsa_socket(int family, int type, int protocol, Info* info, GROUP /*group*/, DWORD /*flags*/) {
  if (info == nullptr) return dll::socket(family, type, protocol);
  const auto either = [](int requested, int described) {
    return requested == FROM_PROTOCOL_INFO || requested == 0 ? described : requested;
  };
  return dll::socket(either(family, info->iAddressFamily), either(type, info->iSocketType),
                     either(protocol, info->iProtocol));
}

int WSAAPI closesocket(SOCKET s) {
  const int result = BrokerCall(SocketOp::kClose, s).run_if_started();
  if (result == 0 || last_error() == WSAENETDOWN) remove_socket(s);
  return result;
}

int WSAAPI bind(SOCKET s, const sockaddr* name, int size) {
  return BrokerCall(SocketOp::kBind, s).name_in(name, size).run_if_started();
}
int WSAAPI listen(SOCKET s, int backlog) {
  return BrokerCall(SocketOp::kListen, s, {backlog}).run_if_started();
}
int WSAAPI shutdown(SOCKET s, int how) { return BrokerCall(SocketOp::kShutdown, s, {how}).run_if_started(); }
int WSAAPI connect(SOCKET s, const sockaddr* name, int size) {
  return BrokerCall(SocketOp::kConnect, s).name_in(name, size).run_if_started();
}
int WSAAPI getsockname(SOCKET s, sockaddr* name, int* size) {
  return BrokerCall(SocketOp::kLocalName, s).name_out(name, size).run_if_started();
}
int WSAAPI getpeername(SOCKET s, sockaddr* name, int* size) {
  return BrokerCall(SocketOp::kPeerName, s).name_out(name, size).run_if_started();
}

int WSAAPI WSAConnect(SOCKET s, const sockaddr* name, int size, WSABUF* /*caller*/, WSABUF* /*callee*/,
                      QOS* /*quality*/, QOS* /*group*/) {
  return dll::connect(s, name, size);
}

SOCKET WSAAPI accept(SOCKET s, sockaddr* name, int* size) {
  SocketState kind;
  if (const std::lock_guard lock(sockets().mutex); const SocketState* listener = find_socket(s))
    kind = {listener->family, listener->type, listener->protocol};
  return add_socket(kind, [&](SOCKET next) {
    return BrokerCall(SocketOp::kAccept, s, {static_cast<int64_t>(next)})
        .name_out(name, size)
        .run_if_started();
  });
}

// The connection is accepted before `condition` runs, as on Windows without SO_CONDITIONAL_ACCEPT.
SOCKET WSAAPI WSAAccept(SOCKET s, sockaddr* name, int* size, LPCONDITIONPROC condition, DWORD_PTR argument) {
  const SOCKET accepted = dll::accept(s, name, size);
  if (accepted == INVALID_SOCKET || condition == nullptr) return accepted;
  std::array<sockaddr, 2> ends{};
  std::array<int, 2> sizes{sizeof ends[0], sizeof ends[1]};
  dll::getpeername(accepted, ends.data(), sizes.data());
  dll::getsockname(accepted, &ends[1], &sizes[1]);
  WSABUF caller{static_cast<ULONG>(sizes[0]), reinterpret_cast<char*>(ends.data())};
  WSABUF callee{static_cast<ULONG>(sizes[1]), reinterpret_cast<char*>(&ends[1])};
  WSABUF answer{};
  GROUP group = 0;
  const int verdict = condition(&caller, nullptr, nullptr, nullptr, &callee, &answer, &group, argument);
  if (verdict == CF_ACCEPT) return accepted;
  if (verdict == CF_DEFER) log_unsupported("CF_DEFER");
  dll::closesocket(accepted);
  return fail(WSAECONNREFUSED, INVALID_SOCKET);
}

int WSAAPI getsockopt(SOCKET s, int level, int name, char* value, int* size) {
  if (level == SOL_SOCKET && (name == SO_PROTOCOL_INFOA || name == SO_PROTOCOL_INFOW))
    return describe_protocol(s, name == SO_PROTOCOL_INFOW, value, size);
  return BrokerCall(SocketOp::kGetOption, s, {level, name}).data_in_out(value, size).run_if_started();
}

int WSAAPI setsockopt(SOCKET s, int level, int name, const char* value, int size) {
  if (level == SOL_SOCKET && name == SO_OPENTYPE) return 0;
  if (level == SOL_SOCKET && (name == SO_UPDATE_ACCEPT_CONTEXT || name == SO_UPDATE_CONNECT_CONTEXT)) {
    const std::lock_guard lock(sockets().mutex);
    return find_socket(s) == nullptr ? SOCKET_ERROR : 0;
  }
  return BrokerCall(SocketOp::kSetOption, s, {level, name}).data_in(value, size).run_if_started();
}

// Maps WinSock 1's IP option numbers (1 to 9) to WinSock 2's.
int winsock2_option(int level, int name) {
  constexpr std::array kNames{IP_OPTIONS,        IP_MULTICAST_IF,    IP_MULTICAST_TTL, IP_MULTICAST_LOOP,
                              IP_ADD_MEMBERSHIP, IP_DROP_MEMBERSHIP, IP_TTL,           IP_TOS,
                              IP_DONTFRAGMENT};
  if (level != IPPROTO_IP || name < 1 || name > std::ssize(kNames)) return name;
  return kNames[static_cast<size_t>(name - 1)];
}

int WSAAPI ioctlsocket(SOCKET s, long command, u_long* argument) {
  int size = sizeof *argument;
  BrokerCall call(SocketOp::kIoctlSocket, s, {command});
  return (command == static_cast<long>(FIONBIO) ? call.data_in(argument, size)
                                                : call.data_out(argument, &size))
      .run_if_started();
}

IoResult run_ioctl(SOCKET s, DWORD command, ByteView input, MutableBytes output) {
  const auto reply = [&](const auto& value) {
    return winsock::store(value, output) ? IoResult{0, sizeof value} : IoResult{WSAEFAULT};
  };
  if (const std::lock_guard lock(sockets().mutex); find_socket(s) == nullptr) return {last_error()};
  if (command == SIO_GET_EXTENSION_FUNCTION_POINTER) {
    void* const function = find_extension(winsock::load<GUID>(input).value_or(GUID()));
    return function != nullptr ? reply(reinterpret_cast<uintptr_t>(function)) : IoResult{WSAEINVAL};
  }
  if (command == SIO_BASE_HANDLE) return reply(s);
  if (command == SIO_ADDRESS_LIST_QUERY) {
    struct List {
      SOCKET_ADDRESS_LIST head;
      relan_sockaddr_in address;
    };
    if (output.size() < sizeof(List)) return {WSAEFAULT, sizeof(List)};
    auto* const place = reinterpret_cast<sockaddr*>(&output[offsetof(List, address)]);
    return reply(
        List{{1, {{place, sizeof(sockaddr)}}}, winsock::to_inet({winsock::from_windows(own_address())})});
  }
  int size = static_cast<int>(std::min<size_t>(output.size(), kMaxData));
  if (BrokerCall(SocketOp::kIoctl, s, {command})
          .name_in(input.data(), static_cast<int>(input.size()))
          .data_out(output.data(), &size)
          .run() == 0)
    return {0, static_cast<DWORD>(output.data() == nullptr ? 0 : size)};
  const int error = last_error();
  if (error == WSAEOPNOTSUPP) log_unsupported(("WSAIoctl's code " + std::to_string(command)).c_str());
  return {error};
}

int WSAAPI WSAIoctl(SOCKET s, DWORD command, void* input, DWORD input_size, void* output, DWORD capacity,
                    DWORD* returned, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (returned == nullptr && overlapped == nullptr) return fail(WSAEFAULT);
  const IoResult outcome =
      run_ioctl(s, command, winsock::view_of(input, input_size), winsock::space_of(output, capacity));
  if (returned != nullptr) *returned = outcome.size;
  if (outcome.error != 0) return fail(outcome.error);
  return overlapped == nullptr
             ? 0
             : start_overlapped(s, nullptr, {[outcome] { return outcome; }, overlapped, routine}, returned);
}

}  // namespace

extern "C" int WSAAPI relan_wsock32_getsockopt(SOCKET s, int level, int name, char* value, int* size) {
  return dll::getsockopt(s, level, winsock2_option(level, name), value, size);
}

extern "C" int WSAAPI relan_wsock32_setsockopt(SOCKET s, int level, int name, const char* value, int size) {
  return dll::setsockopt(s, level, winsock2_option(level, name), value, size);
}

ApiHooks wsock32_hooks() {
  return {RELAN_HOOK_AS(getsockopt, relan_wsock32_getsockopt),
          RELAN_HOOK_AS(setsockopt, relan_wsock32_setsockopt)};
}

ApiHooks socket_hooks() {
  return {RELAN_HOOK(WSAStartup),
          RELAN_HOOK(WSACleanup),
          RELAN_HOOK(socket),
          RELAN_HOOK_AS(WSASocketA, wsa_socket),
          RELAN_HOOK_AS(WSASocketW, wsa_socket),
          RELAN_HOOK(closesocket),
          RELAN_HOOK(bind),
          RELAN_HOOK(listen),
          RELAN_HOOK(shutdown),
          RELAN_HOOK(connect),
          RELAN_HOOK(WSAConnect),
          RELAN_HOOK(accept),
          RELAN_HOOK(WSAAccept),
          RELAN_HOOK(getsockname),
          RELAN_HOOK(getpeername),
          RELAN_HOOK(getsockopt),
          RELAN_HOOK(setsockopt),
          RELAN_HOOK(ioctlsocket),
          RELAN_HOOK(WSAIoctl)};
}

}  // namespace relan::windows::dll
