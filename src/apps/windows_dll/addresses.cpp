// Hooks for getaddrinfo(), getnameinfo() and address conversions.
#include "core/winsock/addresses.h"

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/names.h"
#include "apps/windows_dll/text.h"
#include "core/winsock/entries.h"

namespace relan::windows::dll {
namespace {

// An addrinfo with the storage that its pointers refer to.
template <typename Info, typename Char>
struct AddrInfoStorage : Info {
  relan_sockaddr_in address{};
  std::basic_string<Char> name;
};

template <typename Info, typename Char>
int WSAAPI get_address_info(const Char* node, const Char* service, const Info* game_hints, Info** result) {
  if (result == nullptr) return fail(WSAEINVAL, WSAEINVAL);
  *result = nullptr;
  const Info hints = game_hints == nullptr ? Info() : *game_hints;
  const std::string port = to_utf8(service);
  const auto names =
      look_up_names(BrokerCall(NameOp::kAddressInfo, 0,
                               {hints.ai_flags, hints.ai_family, hints.ai_socktype, node != nullptr})
                        .name_in(service == nullptr ? nullptr : port.c_str(), static_cast<int>(port.size())),
                    to_utf8(node));
  if (!names) return last_error();
  auto* const entry = new AddrInfoStorage<Info, Char>{
      {0, AF_INET, hints.ai_socktype, hints.ai_protocol, sizeof(sockaddr_in)},
      winsock::to_inet({winsock::from_windows(names->address), winsock::swapped(names->port)}),
      from_utf8<Char>(names->name.data())};
  entry->ai_addr = reinterpret_cast<sockaddr*>(&entry->address);
  if (!entry->name.empty()) entry->ai_canonname = entry->name.data();
  *result = entry;
  return 0;
}

template <typename Info, typename Char>
void WSAAPI free_address_info(Info* entry) {
  delete static_cast<AddrInfoStorage<Info, Char>*>(entry);
}

template <typename Char>
int write_name_info(Endpoint endpoint, std::span<Char> host, std::span<Char> service, int flags) {
  const uint32_t address = winsock::to_windows(endpoint.address);
  std::optional<LookupResult> names;
  if (!host.empty() && (flags & NI_NUMERICHOST) == 0)
    names = look_up_names(BrokerCall(NameOp::kHostByAddress, 0, {AF_INET}).name_in(&address, sizeof address));
  if (!host.empty() && !names && (flags & NI_NAMEREQD) != 0) return WSAHOST_NOT_FOUND;
  const auto known = (flags & NI_NUMERICSERV) != 0
                         ? std::nullopt
                         : winsock::find_service(endpoint.port, (flags & NI_DGRAM) != 0 ? "udp" : "tcp");
  const bool fits =
      (host.empty() ||
       write_text(names ? names->name.data() : to_string(endpoint.address), host.data(), host.size())) &&
      (service.empty() || write_text(known ? std::string(known->name) : std::to_string(endpoint.port),
                                     service.data(), service.size()));
  return fits ? 0 : WSAEFAULT;
}

template <typename Char>
int WSAAPI get_name_info(const sockaddr* name, socklen_t size, Char* host, DWORD host_size, Char* service,
                         DWORD service_size, int flags) {
  const auto endpoint = winsock::read_address(winsock::Protocol::kUdp, winsock::view_of(name, size));
  const int error = endpoint.error != 0
                        ? endpoint.error
                        : write_name_info<Char>(endpoint.value, {host, host == nullptr ? 0 : host_size},
                                                {service, service == nullptr ? 0 : service_size}, flags);
  return error == 0 ? 0 : fail(error, error);
}

template <typename Char, typename Info>
int WSAAPI string_to_address(Char* game_text, int family, Info* /*info*/, sockaddr* name, int* size) {
  const std::string whole = to_utf8(game_text);
  std::string_view text = whole;
  const auto address = winsock::parse_classic_address(take_until(text, ':'));
  const auto port = text.empty() ? 0 : parse_decimal(text, UINT16_MAX);
  if (family != AF_INET || !address || !port) return fail(WSAEINVAL);
  if (name == nullptr || size == nullptr ||
      std::exchange(*size, sizeof(sockaddr_in)) < static_cast<int>(sizeof(sockaddr_in)))
    return fail(WSAEFAULT);
  winsock::store(winsock::to_inet({*address, static_cast<uint16_t>(*port)}),
                 winsock::space_of(name, sizeof *name));
  return 0;
}

template <typename Char, typename Info>
int WSAAPI address_to_string(sockaddr* name, DWORD size, Info* /*info*/, Char* out, DWORD* capacity) {
  const auto endpoint = winsock::read_address(winsock::Protocol::kUdp, winsock::view_of(name, size));
  if (endpoint.error != 0 || capacity == nullptr) return fail(WSAEINVAL);
  const std::string text =
      endpoint.value.port == 0 ? to_string(endpoint.value.address) : to_string(endpoint.value);
  const DWORD available = std::exchange(*capacity, static_cast<DWORD>(text.size() + 1));
  return write_text(text, out, available) ? 0 : fail(WSAEFAULT);
}

unsigned long WSAAPI inet_addr(const char* text) {
  return winsock::classic_address_or_none(winsock::text_or(text));
}

char* WSAAPI inet_ntoa(in_addr address) {
  auto& text = this_thread().address_text;
  write_text(to_string(winsock::from_windows(address.s_addr)), text.data(), text.size());
  return text.data();
}

// WSAHtons() and its family. The system's versions would query the socket for its byte order.
template <typename Number, typename Fixed>
int WSAAPI swap_bytes(SOCKET /*s*/, Number value, Number* result) {
  if (result == nullptr) return fail(WSAEFAULT);
  *result = winsock::swapped(static_cast<Fixed>(value));
  return 0;
}

}  // namespace

ApiHooks address_hooks() {
  return {RELAN_HOOK_AS(getaddrinfo, get_address_info),
          RELAN_HOOK_AS(GetAddrInfoW, get_address_info),
          RELAN_HOOK_AS(freeaddrinfo, free_address_info<addrinfo, char>),
          RELAN_HOOK_AS(FreeAddrInfoW, free_address_info<ADDRINFOW, wchar_t>),
          RELAN_HOOK_AS(getnameinfo, get_name_info),
          RELAN_HOOK_AS(GetNameInfoW, get_name_info),
          RELAN_HOOK_AS(WSAStringToAddressA, string_to_address),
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
