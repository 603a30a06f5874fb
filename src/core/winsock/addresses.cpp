#include "core/winsock/addresses.h"

namespace relan::winsock {
namespace {

constexpr size_t kNodePadding = 2;

std::optional<uint32_t> parse_c_number(std::string_view text) {
  const std::string lower = to_lower(text);
  const uint32_t base = lower.starts_with("0x") ? 16 : lower.starts_with('0') ? 8 : 10;
  const std::string_view digits = std::string_view(lower).substr(base == 16 ? 2 : 0);
  uint64_t number = 0;
  for (const char c : digits) {
    const size_t digit = std::string_view("0123456789abcdef").find(c);
    if (digit >= base) return std::nullopt;
    number = number * base + digit;
    if (number > UINT32_MAX) return std::nullopt;
  }
  if (digits.empty()) return std::nullopt;
  return static_cast<uint32_t>(number);
}

}  // namespace

relan_sockaddr_in to_inet(Endpoint endpoint) {
  relan_sockaddr_in address{.sin_family = RELAN_AF_INET, .sin_port = swapped(endpoint.port)};
  address.sin_addr.S_un.S_addr = to_windows(endpoint.address);
  return address;
}

relan_sockaddr_ipx to_ipx(Endpoint endpoint) {
  relan_sockaddr_ipx address{.sa_family = RELAN_AF_IPX, .sa_socket = swapped(endpoint.port)};
  if (endpoint.address == kLimitedBroadcast) std::memset(address.sa_nodenum, 0xFF, kNodePadding);
  const uint32_t node = to_windows(endpoint.address);
  std::memcpy(&address.sa_nodenum[kNodePadding], &node, sizeof node);
  return address;
}

Result<Endpoint> read_address(Protocol protocol, ByteView bytes) {
  const auto family = load<uint16_t>(bytes);
  if (!family || bytes.size() < address_size(protocol)) return WsaError{RELAN_WSAEFAULT};
  if (*family != (is_ipx(protocol) ? RELAN_AF_IPX : RELAN_AF_INET)) return WsaError{RELAN_WSAEAFNOSUPPORT};
  if (const auto inet = load<relan_sockaddr_in>(bytes); !is_ipx(protocol))
    return Endpoint{from_windows(inet->sin_addr.S_un.S_addr), swapped(inet->sin_port)};
  const relan_sockaddr_ipx ipx = *load<relan_sockaddr_ipx>(bytes);
  uint32_t node = 0;
  std::memcpy(&node, &ipx.sa_nodenum[kNodePadding], sizeof node);
  return Endpoint{from_windows(node), swapped(ipx.sa_socket)};
}

bool write_address(Protocol protocol, Endpoint endpoint, MutableBytes bytes) {
  return is_ipx(protocol) ? store(to_ipx(endpoint), bytes) : store(to_inet(endpoint), bytes);
}

std::optional<Ipv4> parse_classic_address(std::string_view text) {
  text = text.substr(0, text.find_first_of(" \t\r\n\v\f"));
  Ipv4 address;
  for (uint32_t shift = 24;; shift -= 8) {
    const bool last = text.find('.') == std::string_view::npos;
    const auto number = parse_c_number(take_until(text, '.'));
    if (!number || uint64_t{*number} >> (last ? shift + 8 : 8) != 0) return std::nullopt;
    address.value |= last ? *number : *number << shift;
    if (last) return address;
    if (shift == 0) return std::nullopt;
  }
}

}  // namespace relan::winsock
