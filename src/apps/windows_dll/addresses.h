// IPv4 and IPv6 socket addresses in Windows' own structs, and their text forms.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "platform/os/win32.h"

namespace relan::windows::dll {

// The indexes of the two interfaces. The adapter's is also the scope id of a link-local address.
inline constexpr DWORD kLoopbackIfIndex = 1;
inline constexpr DWORD kAdapterIfIndex = 2;

// In all of these, a port is in network order.
SOCKADDR_INET ipv4_endpoint(Ipv4 address, uint16_t port = 0);
// Returns the IPv6 address of the machine that has `address`: the wildcard, loopback, or a member's
// link-local address. Returns nullopt for an address outside the room.
std::optional<SOCKADDR_INET> ipv6_endpoint(Ipv4 address, uint16_t port = 0);

inline int size_of_endpoint(const SOCKADDR_INET& endpoint) {
  return endpoint.si_family == AF_INET6 ? sizeof endpoint.Ipv6 : sizeof endpoint.Ipv4;
}
// Copies a game's address. On failure, returns nullopt and sets WSAEFAULT or WSAEAFNOSUPPORT.
std::optional<SOCKADDR_INET> copy_endpoint(const sockaddr* name, int64_t size);

// Parses as WSAStringToAddress() does. After a failure, `endpoint` has the parts that were read, and no
// family.
bool parse_endpoint(const std::string& text, int family, SOCKADDR_INET& endpoint);
// Formats as WSAAddressToString() does, which leaves out a port of zero.
std::string format_endpoint(const SOCKADDR_INET& endpoint);

}  // namespace relan::windows::dll
