// Starting, a socket's life, and its options.
#include "apps/windows_dll/sockets.h"

#include <mswsock.h>

#include "apps/windows_dll/exports.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {

Sockets& sockets() {
  static auto* const instance = new Sockets;
  return *instance;
}

bool is_started() {
  const std::lock_guard held(sockets().lock);
  if (sockets().startups == 0) SetLastError(WSANOTINITIALISED);
  return sockets().startups > 0;
}

Socket* find_socket(SOCKET s) {
  const auto found = sockets().open.find(s);
  if (found != sockets().open.end()) return &found->second;
  if (is_started()) SetLastError(WSAENOTSOCK);
  return nullptr;
}

namespace {

void forget(SOCKET s) {
  const std::lock_guard held(sockets().lock);
  auto node = sockets().open.extract(s);
  if (!node) return;
  cancel_overlapped(s, node.mapped(), [](const Operation& /*operation*/) { return true; });
  CloseHandle(os::handle_from(s));
}

// `make` has the broker give a socket that handle.
SOCKET add(const Socket& kind, const std::function<int(SOCKET)>& make) {
  const DWORD earlier = GetLastError();
  const SOCKET s = os::number_of(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  SetLastError(s == 0 ? WSAENOBUFS : earlier);
  if (s == 0) return INVALID_SOCKET;
  if (make(s) != 0) {
    CloseHandle(os::handle_from(s));
    return INVALID_SOCKET;
  }
  const std::lock_guard held(sockets().lock);
  sockets().open[s] = {kind.family, kind.type, kind.protocol};
  return s;
}

int WSAAPI WSAStartup(WORD version, WSADATA* data) {
  Call call(Op::kStartUp, 0, {version});
  const int error = call.run();
  if (error == SOCKET_ERROR) return WSASYSNOTREADY;
  if (data == nullptr) return error != 0 ? error : WSAEFAULT;
  data->wVersion = static_cast<WORD>(call.numbers[0]);
  data->wHighVersion = static_cast<WORD>(call.numbers[1]);
  data->iMaxSockets = static_cast<WORD>(call.numbers[2]);
  data->iMaxUdpDg = static_cast<WORD>(call.numbers[3]);
  std::ranges::copy("WinSock 2.0", data->szDescription);
  std::ranges::copy("Running", data->szSystemStatus);
  const std::lock_guard held(sockets().lock);
  if (error == 0) ++sockets().startups;
  return error;
}

int WSAAPI WSACleanup() {
  const std::lock_guard held(sockets().lock);
  if (!is_started()) return SOCKET_ERROR;
  if (--sockets().startups > 0) return 0;
  Call(Op::kCleanUp).run();
  while (!sockets().open.empty()) forget(sockets().open.begin()->first);
  return 0;
}

SOCKET WSAAPI socket(int family, int type, int protocol) {
  return add({family, type, protocol},
             [&](SOCKET s) { return Call(Op::kSocket, s, {family, type, protocol}).run_started(); });
}

template <typename Info>
SOCKET WSAAPI socket_from(int family, int type, int protocol, Info* info, GROUP /*group*/, DWORD /*flags*/) {
  if (info == nullptr) return dll::socket(family, type, protocol);
  const auto either = [](int given, int described) {
    return given == FROM_PROTOCOL_INFO || given == 0 ? described : given;
  };
  return dll::socket(either(family, info->iAddressFamily), either(type, info->iSocketType),
                     either(protocol, info->iProtocol));
}

int WSAAPI closesocket(SOCKET s) {
  const int result = Call(Op::kClose, s).run_started();
  if (result == 0 || last_error() == WSAENETDOWN) forget(s);
  return result;
}

int WSAAPI bind(SOCKET s, const sockaddr* name, int size) {
  return Call(Op::kBind, s).name_in(name, size).run_started();
}
int WSAAPI listen(SOCKET s, int backlog) { return Call(Op::kListen, s, {backlog}).run_started(); }
int WSAAPI shutdown(SOCKET s, int how) { return Call(Op::kShutdown, s, {how}).run_started(); }
int WSAAPI connect(SOCKET s, const sockaddr* name, int size) {
  return Call(Op::kConnect, s).name_in(name, size).run_started();
}
int WSAAPI getsockname(SOCKET s, sockaddr* name, int* size) {
  return Call(Op::kLocalName, s).name_out(name, size).run_started();
}
int WSAAPI getpeername(SOCKET s, sockaddr* name, int* size) {
  return Call(Op::kPeerName, s).name_out(name, size).run_started();
}

int WSAAPI WSAConnect(SOCKET s, const sockaddr* name, int size, WSABUF* /*caller*/, WSABUF* /*callee*/,
                      QOS* /*quality*/, QOS* /*group*/) {
  return dll::connect(s, name, size);
}

SOCKET WSAAPI accept(SOCKET s, sockaddr* name, int* size) {
  Socket kind;
  if (const std::lock_guard held(sockets().lock); const Socket* listener = find_socket(s))
    kind = {listener->family, listener->type, listener->protocol};
  return add(kind, [&](SOCKET next) {
    return Call(Op::kAccept, s, {static_cast<int64_t>(next)}).name_out(name, size).run_started();
  });
}

// The caller has been accepted by then, as it has on Windows without SO_CONDITIONAL_ACCEPT.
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
  if (verdict == CF_DEFER) note_lack("CF_DEFER");
  dll::closesocket(accepted);
  SetLastError(WSAECONNREFUSED);
  return INVALID_SOCKET;
}

int WSAAPI getsockopt(SOCKET s, int level, int name, char* value, int* size) {
  if (level == SOL_SOCKET && (name == SO_PROTOCOL_INFOA || name == SO_PROTOCOL_INFOW))
    return describe_protocol(s, name == SO_PROTOCOL_INFOW, value, size);
  return Call(Op::kGetOption, s, {level, name}).data_in_out(value, size).run_started();
}

int WSAAPI setsockopt(SOCKET s, int level, int name, const char* value, int size) {
  if (level == SOL_SOCKET && name == SO_OPENTYPE) return 0;
  if (level == SOL_SOCKET && (name == SO_UPDATE_ACCEPT_CONTEXT || name == SO_UPDATE_CONNECT_CONTEXT)) {
    const std::lock_guard held(sockets().lock);
    return find_socket(s) == nullptr ? SOCKET_ERROR : 0;
  }
  return Call(Op::kSetOption, s, {level, name}).data_in(value, size).run_started();
}

// WinSock 1 numbered the options of IP differently.
int renumbered(int level, int name) {
  constexpr std::array kNames{0,
                              IP_OPTIONS,
                              IP_MULTICAST_IF,
                              IP_MULTICAST_TTL,
                              IP_MULTICAST_LOOP,
                              IP_ADD_MEMBERSHIP,
                              IP_DROP_MEMBERSHIP,
                              IP_TTL,
                              IP_TOS,
                              IP_DONTFRAGMENT};
  return level == IPPROTO_IP && name >= 0 && name < std::ssize(kNames) ? kNames[static_cast<size_t>(name)]
                                                                       : name;
}

int WSAAPI ioctlsocket(SOCKET s, long command, u_long* argument) {
  int size = sizeof *argument;
  Call call(Op::kIoctlSocket, s, {command});
  return (command == static_cast<long>(FIONBIO) ? call.data_in(argument, size)
                                                : call.data_out(argument, &size))
      .run_started();
}

Outcome control(SOCKET s, DWORD command, ByteView input, MutableBytes output) {
  const auto give = [&](const auto& value) {
    return winsock::store(value, output) ? Outcome{0, sizeof value} : Outcome{WSAEFAULT};
  };
  if (const std::lock_guard held(sockets().lock); find_socket(s) == nullptr) return {last_error()};
  if (command == SIO_GET_EXTENSION_FUNCTION_POINTER) {
    void* const function = find_extension(winsock::load<GUID>(input).value_or(GUID()));
    return function != nullptr ? give(reinterpret_cast<uintptr_t>(function)) : Outcome{WSAEINVAL};
  }
  if (command == SIO_BASE_HANDLE) return give(s);
  if (command == SIO_ADDRESS_LIST_QUERY) {
    struct List {
      SOCKET_ADDRESS_LIST head;
      relan_sockaddr_in address;
    };
    if (output.size() < sizeof(List)) return {WSAEFAULT, sizeof(List)};
    auto* const place = reinterpret_cast<sockaddr*>(&output[offsetof(List, address)]);
    return give(
        List{{1, {{place, sizeof(sockaddr)}}}, winsock::to_inet({winsock::from_windows(own_address())})});
  }
  int size = static_cast<int>(std::min<size_t>(output.size(), kMaxData));
  if (Call(Op::kIoctl, s, {command})
          .name_in(input.data(), static_cast<int>(input.size()))
          .data_out(output.data(), &size)
          .run() == 0)
    return {0, static_cast<DWORD>(output.data() == nullptr ? 0 : size)};
  const int error = last_error();
  if (error == WSAEOPNOTSUPP) note_lack(("WSAIoctl's code " + std::to_string(command)).c_str());
  return {error};
}

int WSAAPI WSAIoctl(SOCKET s, DWORD command, void* input, DWORD input_size, void* output, DWORD capacity,
                    DWORD* returned, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (returned == nullptr && overlapped == nullptr) return fail(WSAEFAULT);
  const Outcome outcome =
      control(s, command, {static_cast<uint8_t*>(input), input == nullptr ? 0 : input_size},
              {static_cast<uint8_t*>(output), output == nullptr ? 0 : capacity});
  if (returned != nullptr) *returned = outcome.size;
  if (outcome.error != 0) return fail(outcome.error);
  return overlapped == nullptr
             ? 0
             : start_overlapped(s, nullptr, {[outcome] { return outcome; }, overlapped, routine}, returned);
}

}  // namespace

extern "C" int WSAAPI relan_wsock32_getsockopt(SOCKET s, int level, int name, char* value, int* size) {
  return dll::getsockopt(s, level, renumbered(level, name), value, size);
}

extern "C" int WSAAPI relan_wsock32_setsockopt(SOCKET s, int level, int name, const char* value, int size) {
  return dll::setsockopt(s, level, renumbered(level, name), value, size);
}

Exports wsock32_exports() {
  static const std::array kList{RELAN_AS(getsockopt, relan_wsock32_getsockopt),
                                RELAN_AS(setsockopt, relan_wsock32_setsockopt)};
  return kList;
}

Exports socket_exports() {
  static const std::array kList{RELAN_OURS(WSAStartup),
                                RELAN_OURS(WSACleanup),
                                RELAN_OURS(socket),
                                RELAN_AS(WSASocketA, socket_from),
                                RELAN_AS(WSASocketW, socket_from),
                                RELAN_OURS(closesocket),
                                RELAN_OURS(bind),
                                RELAN_OURS(listen),
                                RELAN_OURS(shutdown),
                                RELAN_OURS(connect),
                                RELAN_OURS(WSAConnect),
                                RELAN_OURS(accept),
                                RELAN_OURS(WSAAccept),
                                RELAN_OURS(getsockname),
                                RELAN_OURS(getpeername),
                                RELAN_OURS(getsockopt),
                                RELAN_OURS(setsockopt),
                                RELAN_OURS(ioctlsocket),
                                RELAN_OURS(WSAIoctl)};
  return kList;
}

}  // namespace relan::windows::dll
