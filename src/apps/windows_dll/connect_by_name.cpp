// The hook for WSAConnectByName(), which tries each address of a name.
#include "apps/windows_dll/addresses.h"
#include "apps/windows_dll/names.h"
#include "apps/windows_dll/text.h"

// Returns relan's hook of a WinSock call, as a game would get it: from the patched exports of ws2_32.dll.
#define RELAN_AS_GAME(name)            \
  reinterpret_cast<decltype(&::name)>( \
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ws2_32.dll"), #name)))

namespace relan::windows::dll {
namespace {

// The call's arguments other than the name.
struct ConnectRequest {
  // Returns zero or an error.
  [[nodiscard]] int check() const {
    if (reserved != nullptr) return WSAEINVAL;
    const auto is_valid = [](DWORD* size, sockaddr* name) {
      return size == nullptr || name == nullptr || (can_write(size) && can_write(name, *size));
    };
    const bool is_sound = is_valid(local_size, local) && is_valid(remote_size, remote) &&
                          (timeout == nullptr || can_read(timeout));
    return is_sound ? 0 : WSAEFAULT;
  }

  // Returns zero or an error.
  [[nodiscard]] int connect_to(const SOCKADDR_INET& endpoint, ULONGLONG deadline_ms) const {
    if (RELAN_AS_GAME(connect)(s, reinterpret_cast<const sockaddr*>(&endpoint), size_of_endpoint(endpoint)) ==
        0)
      return 0;
    if (last_error() != WSAEWOULDBLOCK) return last_error();
    const ULONGLONG left_ms = deadline_ms - std::min(deadline_ms, GetTickCount64());
    timeval left{static_cast<long>(left_ms / 1000), static_cast<long>(left_ms % 1000 * 1000)};
    fd_set connected{1, {s}};
    fd_set refused{1, {s}};
    const int ready =
        RELAN_AS_GAME(select)(0, nullptr, &connected, &refused, timeout == nullptr ? nullptr : &left);
    if (ready <= 0) return ready == 0 ? WSAETIMEDOUT : last_error();
    int error = 0;
    int size = sizeof error;
    RELAN_AS_GAME(getsockopt)(s, SOL_SOCKET, SO_ERROR, reinterpret_cast<char*>(&error), &size);
    return error;
  }

  // A timeout needs a non-blocking connect(), after which the socket is blocking.
  [[nodiscard]] BOOL run(const std::vector<SOCKADDR_INET>& endpoints) const {
    const auto set_non_blocking = [&](u_long mode) {
      if (timeout != nullptr) RELAN_AS_GAME(ioctlsocket)(s, static_cast<long>(FIONBIO), &mode);
    };
    const int64_t wait_ms =
        timeout == nullptr ? 0 : int64_t{timeout->tv_sec} * 1000 + timeout->tv_usec / 1000;
    const ULONGLONG deadline_ms = GetTickCount64() + static_cast<ULONGLONG>(std::max<int64_t>(wait_ms, 0));
    set_non_blocking(1);
    int error = WSAEINVAL;
    for (const SOCKADDR_INET& endpoint : endpoints) {
      error = connect_to(endpoint, deadline_ms);
      if (error == 0 || error == WSAETIMEDOUT) break;
    }
    set_non_blocking(0);
    if (error != 0) return fail(error, FALSE);
    const auto report = [&](auto* get_name, DWORD* size, sockaddr* name) {
      return size == nullptr || name == nullptr || get_name(s, name, reinterpret_cast<int*>(size)) == 0;
    };
    return report(RELAN_AS_GAME(getsockname), local_size, local) &&
                   report(RELAN_AS_GAME(getpeername), remote_size, remote)
               ? TRUE
               : FALSE;
  }

  SOCKET s;
  DWORD* local_size;
  sockaddr* local;
  DWORD* remote_size;
  sockaddr* remote;
  const timeval* timeout;
  const OVERLAPPED* reserved;
};

template <typename Char>
BOOL PASCAL connect_by_name(SOCKET s, Char* node, Char* service, DWORD* local_size, sockaddr* local,
                            DWORD* remote_size, sockaddr* remote, timeval* timeout, OVERLAPPED* reserved) {
  const ConnectRequest request{s, local_size, local, remote_size, remote, timeout, reserved};
  if (!can_read_text(node) || !can_read_text(service)) return fail(WSAEINVAL, FALSE);
  if (const int error = request.check(); error != 0) return fail(error, FALSE);
  WSAPROTOCOL_INFOW kind{};
  int size = sizeof kind;
  if (RELAN_AS_GAME(getsockopt)(s, SOL_SOCKET, SO_PROTOCOL_INFOW, reinterpret_cast<char*>(&kind), &size) != 0)
    return FALSE;
  if (kind.iSocketType != SOCK_STREAM) return fail(WSAEFAULT, FALSE);
  const auto endpoints = find_endpoints(to_utf8(node), to_utf8(service),
                                        {AI_V4MAPPED | AI_ALL, kind.iAddressFamily, SOCK_STREAM});
  return endpoints.empty() ? FALSE : request.run(endpoints);
}

}  // namespace

ApiHooks connect_by_name_hooks() {
  return {RELAN_HOOK_AS(WSAConnectByNameA, connect_by_name),
          RELAN_HOOK_AS(WSAConnectByNameW, connect_by_name)};
}

}  // namespace relan::windows::dll
