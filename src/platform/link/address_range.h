// Parses and formats an IP address or a CIDR network, as written in a ban, a setting or NO_PROXY.
#pragma once

#include <cstring>

#include "core/bytes/text.h"
#include "platform/os/socket.h"

namespace relan::link {

struct AddressRange {
  static constexpr size_t kMappedBits = 96;  // prefix length of an IPv4-mapped IPv6 address

  static std::optional<AddressRange> parse(std::string_view text) {
    text = trim(text);
    const bool has_bits = text.find('/') != std::string_view::npos;
    std::string_view host = take_until(text, '/');
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    const auto address = os::SocketAddress::parse(host);
    if (!address) return std::nullopt;
    const size_t implied_bits = host.find(':') == std::string_view::npos ? kMappedBits : 0;
    const auto bits = has_bits ? parse_decimal(text, 128 - implied_bits) : 128 - implied_bits;
    if (!bits) return std::nullopt;
    return AddressRange{address->prefix(*bits + implied_bits), *bits + implied_bits};
  }

  // Whether any range with this prefix length can contain `address`. A short IPv6 prefix, such as ::/0,
  // contains no IPv4 address.
  static bool can_contain(size_t prefix_bits, const os::SocketAddress& address) {
    return prefix_bits >= kMappedBits || !address.ipv4();
  }

  [[nodiscard]] bool contains(const os::SocketAddress& address) const {
    return can_contain(bits, address) && address.prefix(bits) == first;
  }

  [[nodiscard]] std::string to_string() const {
    sockaddr_in6 raw{.sin6_family = AF_INET6};
    std::memcpy(&raw.sin6_addr, first.data(), first.size());
    const os::SocketAddress address(reinterpret_cast<const sockaddr*>(&raw), sizeof raw);
    if (bits == 128) return address.host();
    return address.host() + "/" + std::to_string(bits - (address.ipv4() ? kMappedBits : 0));
  }

  std::array<uint8_t, 16> first{};  // the lowest address, with IPv4 in its mapped form
  size_t bits = 128;                // prefix length, including kMappedBits for IPv4
};

}  // namespace relan::link
