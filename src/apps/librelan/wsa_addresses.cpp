// Implements getaddrinfo(), byte order and address conversion of <relan/winsock.h>.
#include "apps/librelan/wsa.h"
#include "core/winsock/entries.h"

namespace relan::librelan {
namespace {

// A list entry together with the storage that its pointers refer to.
struct AddressInfo : relan_addrinfo {
  relan_sockaddr_in address{};
  std::string name;
};

Result<uint16_t> find_port(std::string_view service, const relan_addrinfo& hints) {
  if (const auto number = service.empty() ? 0 : parse_decimal(service, UINT16_MAX))
    return static_cast<uint16_t>(*number);
  if ((hints.ai_flags & RELAN_AI_NUMERICSERV) != 0) return WsaError{RELAN_WSAHOST_NOT_FOUND};
  const std::string_view protocol = hints.ai_socktype == RELAN_SOCK_DGRAM ? "udp" : "tcp";
  if (const auto known = winsock::find_service(service, hints.ai_socktype == 0 ? "" : protocol))
    return known->port;
  return WsaError{RELAN_WSATYPE_NOT_FOUND};
}

Result<HostEntry> find_node(HostHandle& host, const char* node, int flags) {
  if (node == nullptr) return HostEntry{{}, {(flags & RELAN_AI_PASSIVE) != 0 ? kAnyAddress : kLoopback}};
  if ((flags & RELAN_AI_NUMERICHOST) != 0 && !parse_ipv4(node)) return WsaError{RELAN_WSAHOST_NOT_FOUND};
  return look_up(host, node);
}

int get_address_info(const char* node, const char* service, const relan_addrinfo& hints,
                     relan_addrinfo*& list) {
  const auto host = started_host();
  if (!host) return RELAN_WSANOTINITIALISED;
  if (node == nullptr && service == nullptr) return RELAN_WSAHOST_NOT_FOUND;
  if (node == nullptr && (hints.ai_flags & RELAN_AI_CANONNAME) != 0) return RELAN_WSAEINVAL;
  if (hints.ai_family != RELAN_AF_UNSPEC && hints.ai_family != RELAN_AF_INET) return RELAN_WSAEAFNOSUPPORT;
  if (hints.ai_socktype < 0 || hints.ai_socktype > RELAN_SOCK_RAW) return RELAN_WSAESOCKTNOSUPPORT;
  const auto port = find_port(text_or(service), hints);
  if (port.error != 0) return port.error;
  const auto names = find_node(*host, node, hints.ai_flags);
  relan_addrinfo** end = &list;
  for (const Ipv4 address : names.value.addresses) {
    auto* info = new AddressInfo{{.ai_family = RELAN_AF_INET,
                                  .ai_socktype = hints.ai_socktype,
                                  .ai_protocol = hints.ai_protocol,
                                  .ai_addrlen = sizeof(relan_sockaddr_in)},
                                 winsock::to_inet({address, port.value}),
                                 names.value.name};
    info->ai_addr = reinterpret_cast<relan_sockaddr*>(&info->address);
    if (end == &list && (hints.ai_flags & RELAN_AI_CANONNAME) != 0) info->ai_canonname = info->name.data();
    *std::exchange(end, &info->ai_next) = info;
  }
  return names.error;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan;
using namespace relan::librelan;

int relan_getaddrinfo(const char* node, const char* service, const relan_addrinfo* hints,
                      relan_addrinfo** result) {
  if (result != nullptr) *result = nullptr;
  return call<int>(RELAN_WSA_NOT_ENOUGH_MEMORY, [&] {
    runtime().refresh();
    const int error =
        result == nullptr
            ? RELAN_WSAEINVAL
            : get_address_info(node, service, hints == nullptr ? relan_addrinfo() : *hints, *result);
    succeeds(error);
    return error;
  });
}

void relan_freeaddrinfo(relan_addrinfo* list) {
  while (list != nullptr) delete static_cast<AddressInfo*>(std::exchange(list, list->ai_next));
}

uint16_t relan_htons(uint16_t value) { return winsock::swapped(value); }
uint32_t relan_htonl(uint32_t value) { return winsock::swapped(value); }
uint16_t relan_ntohs(uint16_t value) { return winsock::swapped(value); }
uint32_t relan_ntohl(uint32_t value) { return winsock::swapped(value); }

uint32_t relan_inet_addr(const char* text) {
  if (text == nullptr) relan_WSASetLastError(RELAN_WSAEFAULT);
  return winsock::classic_address_or_none(text_or(text));
}

char* relan_inet_ntoa(relan_in_addr address) {
  return call<char*>(nullptr, [&] {
    std::array<char, 16>& text = sys::this_thread().address_text;
    write_text(to_string(winsock::from_windows(address.S_un.S_addr)), text.data(), text.size());
    return text.data();
  });
}

int relan_inet_pton(int family, const char* text, void* address) {
  return wsa_call(-1, [&]() -> Result<int> {
    if (text == nullptr || address == nullptr) return WsaError{RELAN_WSAEFAULT};
    if (family != RELAN_AF_INET) return WsaError{RELAN_WSAEAFNOSUPPORT};
    const auto parsed = parse_ipv4(text);
    if (parsed) winsock::store(winsock::to_windows(*parsed), space_of(address, sizeof(uint32_t)));
    return parsed ? 1 : 0;
  });
}

const char* relan_inet_ntop(int family, const void* address, char* text, size_t capacity) {
  return wsa_call<const char*>(nullptr, [&]() -> Result<const char*> {
    if (family != RELAN_AF_INET) return WsaError{RELAN_WSAEAFNOSUPPORT};
    const auto number = winsock::load<uint32_t>(view_of(address, sizeof(uint32_t)));
    const std::string written = to_string(winsock::from_windows(number.value_or(0)));
    if (!number || text == nullptr || capacity <= written.size())
      return WsaError{RELAN_ERROR_INVALID_PARAMETER};
    write_text(written, text, capacity);
    return text;
  });
}
