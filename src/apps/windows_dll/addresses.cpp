// Hooks for address conversions. inet_pton() and inet_ntop() use no socket and no adapter, and are not
// hooked.
#include "apps/windows_dll/addresses.h"
// Needs the WinSock headers above.
#include <mstcpip.h>

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/broker_call.h"
#include "apps/windows_dll/text.h"
#include "core/lan/ip_packet.h"
#include "core/winsock/addresses.h"

// ntdll's conversions are the ones that the system's WinSock uses.
#define RELAN_NTDLL(name) os::native_call<decltype(::name)>(#name)

namespace relan::windows::dll {

SOCKADDR_INET ipv4_endpoint(Ipv4 address, uint16_t port) {
  SOCKADDR_INET endpoint{.Ipv6 = {}};
  endpoint.Ipv4 = {.sin_family = AF_INET, .sin_port = port};
  endpoint.Ipv4.sin_addr.s_addr = winsock::to_windows(address);
  return endpoint;
}

std::optional<SOCKADDR_INET> ipv6_endpoint(Ipv4 address, uint16_t port) {
  sockaddr_in6 endpoint{.sin6_family = AF_INET6, .sin6_port = port};
  if (address.is_loopback()) {
    endpoint.sin6_addr.s6_addr[15] = 1;
  } else if (lan::on_subnet(address)) {
    std::ranges::copy(lan::link_local_of(address), endpoint.sin6_addr.s6_addr);
    endpoint.sin6_scope_id = kAdapterIfIndex;
  } else if (address != kAnyAddress) {
    return std::nullopt;
  }
  return SOCKADDR_INET{.Ipv6 = endpoint};
}

std::optional<SOCKADDR_INET> copy_endpoint(const sockaddr* name, int64_t size) {
  if (std::cmp_less(size, sizeof *name) || !can_read(name)) return fail(WSAEFAULT, std::nullopt);
  if (name->sa_family != AF_INET && name->sa_family != AF_INET6) return fail(WSAEAFNOSUPPORT, std::nullopt);
  SOCKADDR_INET endpoint{.Ipv6 = {.sin6_family = static_cast<int16_t>(name->sa_family)}};
  const auto needed = static_cast<size_t>(size_of_endpoint(endpoint));
  if (std::cmp_less(size, needed) || !can_read(name, needed)) return fail(WSAEFAULT, std::nullopt);
  std::memcpy(&endpoint, name, needed);
  return endpoint;
}

bool parse_endpoint(const std::string& text, int family, SOCKADDR_INET& endpoint) {
  endpoint.Ipv6 = {};
  const LONG status =
      family == AF_INET6
          ? RELAN_NTDLL(RtlIpv6StringToAddressExA)(text.c_str(), &endpoint.Ipv6.sin6_addr,
                                                   &endpoint.Ipv6.sin6_scope_id, &endpoint.Ipv6.sin6_port)
          : RELAN_NTDLL(RtlIpv4StringToAddressExA)(text.c_str(), /*Strict=*/FALSE, &endpoint.Ipv4.sin_addr,
                                                   &endpoint.Ipv4.sin_port);
  if (status == 0) endpoint.si_family = static_cast<ADDRESS_FAMILY>(family);
  return status == 0;
}

std::string format_endpoint(const SOCKADDR_INET& endpoint) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  ULONG size = text.size();
  if (endpoint.si_family == AF_INET6) {
    RELAN_NTDLL(RtlIpv6AddressToStringExA)(&endpoint.Ipv6.sin6_addr, endpoint.Ipv6.sin6_scope_id,
                                           endpoint.Ipv6.sin6_port, text.data(), &size);
  } else {
    RELAN_NTDLL(RtlIpv4AddressToStringExA)(&endpoint.Ipv4.sin_addr, endpoint.Ipv4.sin_port, text.data(),
                                           &size);
  }
  return text.data();
}

namespace {

template <typename Char, typename Info>
int WSAAPI string_to_address(Char* text, int family, Info* /*info*/, sockaddr* name, int* size) {
  if (text == nullptr || (family != AF_INET && family != AF_INET6)) return fail(WSAEINVAL);
  if (!can_read_text(text) || !can_write(size)) return fail(WSAEFAULT);
  const int needed = family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  if (*size < needed || !can_write(name, static_cast<size_t>(needed))) {
    *size = needed;
    return fail(WSAEFAULT);
  }
  SOCKADDR_INET endpoint{};
  const bool is_valid = parse_endpoint(to_utf8(text), family, endpoint);
  std::memcpy(name, &endpoint, static_cast<size_t>(needed));
  if (!is_valid) return fail(WSAEINVAL);
  *size = needed;
  return 0;
}

template <typename Char, typename Info>
int WSAAPI address_to_string(sockaddr* name, DWORD size, Info* /*info*/, Char* out, DWORD* capacity) {
  const auto endpoint = copy_endpoint(name, size);
  if (!endpoint || capacity == nullptr) return fail(WSAEINVAL);
  if (!can_write(capacity)) return fail(WSAEFAULT);
  const std::string text = format_endpoint(*endpoint);
  const DWORD available = std::exchange(*capacity, static_cast<DWORD>(text.size() + 1));
  return write_text(text, out, available) ? 0 : fail(WSAEFAULT);
}

unsigned long WSAAPI inet_addr(const char* text) {
  if (!can_read_text(text)) return fail<unsigned long>(WSAEFAULT, INADDR_NONE);
  return winsock::classic_address_or_none(text);
}

char* WSAAPI inet_ntoa(in_addr address) {
  auto& text = this_thread().address_text;
  write_text(to_string(winsock::from_windows(address.s_addr)), text.data(), text.size());
  return text.data();
}

// WSAHtons() and its family. The system's versions would query the socket for its byte order.
template <typename Number, typename Fixed>
int WSAAPI swap_bytes(SOCKET /*s*/, Number value, Number* result) {
  if (!can_write(result)) return fail(WSAEFAULT);
  *result = winsock::swapped(static_cast<Fixed>(value));
  return 0;
}

}  // namespace

ApiHooks address_hooks() {
  return {RELAN_HOOK_AS(WSAStringToAddressA, string_to_address),
          RELAN_HOOK_AS(WSAStringToAddressW, string_to_address),
          RELAN_HOOK_AS(WSAAddressToStringA, address_to_string),
          RELAN_HOOK_AS(WSAAddressToStringW, address_to_string),
          RELAN_HOOK(inet_addr),
          RELAN_HOOK(inet_ntoa),
          RELAN_HOOK_AS(WSAHtons, swap_bytes<u_short, uint16_t>),
          RELAN_HOOK_AS(WSANtohs, swap_bytes<u_short, uint16_t>),
          RELAN_HOOK_AS(WSAHtonl, swap_bytes<u_long, uint32_t>),
          RELAN_HOOK_AS(WSANtohl, swap_bytes<u_long, uint32_t>)};
}

}  // namespace relan::windows::dll
