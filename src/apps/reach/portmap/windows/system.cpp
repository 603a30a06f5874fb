#include "apps/reach/portmap/system.h"

#include "platform/os/system.h"
#include "platform/os/windows/closing.h"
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

void before_console_closes(const std::function<void()>& action) { os::before_process_is_closed(action); }

int blocking_socket(int family, int type, int protocol) {
  return static_cast<int>(
      WSASocketW(family, type, protocol, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

}  // namespace relan::portmap
