#include "apps/reach/portmap/system.h"

#include <mutex>
#include <vector>

#include "platform/os/system.h"
// This header needs Winsock's headers first.
#include <iphlpapi.h>

namespace relan::portmap {

std::optional<Ipv4> default_gateway() {
  // An address that is reserved for documentation has no route but the default one.
  MIB_IPFORWARDROW route{};
  if (GetBestRoute(htonl(ipv4(203, 0, 113, 1).value), 0, &route) != NO_ERROR) return std::nullopt;
  if (route.dwForwardType != MIB_IPROUTE_TYPE_INDIRECT || route.dwForwardNextHop == 0) return std::nullopt;
  return Ipv4{ntohl(route.dwForwardNextHop)};
}

std::thread start_thread(std::function<void()> body) { return std::thread(std::move(body)); }

void before_console_closes(const std::function<void()>& action) {
  // Never freed, because the handler may run at any time. A process has at most two mappers.
  static auto* const mutex = new std::mutex;
  static auto* const actions = new std::vector<std::function<void()>>;
  static const PHANDLER_ROUTINE handler = [](DWORD event) -> BOOL {
    if (event == CTRL_C_EVENT) return FALSE;
    const std::lock_guard lock(*mutex);
    for (const auto& each : *actions) each();
    return FALSE;
  };
  const std::lock_guard lock(*mutex);
  if (actions->empty()) SetConsoleCtrlHandler(handler, TRUE);
  actions->push_back(action);
}

int blocking_socket(int family, int type, int protocol) {
  return static_cast<int>(
      WSASocketW(family, type, protocol, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

}  // namespace relan::portmap
