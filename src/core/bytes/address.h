// IPv4 address and endpoint types that need no system header.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "core/bytes/text.h"

namespace relan {

struct Ipv4 {
  uint32_t value = 0;  // the first octet is the most significant byte

  [[nodiscard]] constexpr bool is_multicast() const { return value >> 28 == 0xE; }
  [[nodiscard]] constexpr bool is_loopback() const { return value >> 24 == 127; }
  friend constexpr auto operator<=>(Ipv4, Ipv4) = default;
};

constexpr Ipv4 ipv4(uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  return {uint32_t{a} << 24 | uint32_t{b} << 16 | uint32_t{c} << 8 | d};
}

inline constexpr Ipv4 kLimitedBroadcast = ipv4(255, 255, 255, 255);
inline constexpr Ipv4 kLoopback = ipv4(127, 0, 0, 1);
inline constexpr Ipv4 kAnyAddress;

struct Endpoint {
  Ipv4 address;
  uint16_t port = 0;

  friend constexpr auto operator<=>(const Endpoint&, const Endpoint&) = default;
};

inline std::string to_string(Ipv4 address) {
  std::string text;
  for (int shift = 24; shift >= 0; shift -= 8) {
    text += std::to_string(address.value >> shift & 0xFF);
    if (shift > 0) text += '.';
  }
  return text;
}

inline std::string to_string(Endpoint endpoint) {
  return to_string(endpoint.address).append(":").append(std::to_string(endpoint.port));
}

// Parses dotted-decimal notation.
inline std::optional<Ipv4> parse_ipv4(std::string_view text) {
  Ipv4 address;
  for (int part = 0; part < 4; ++part) {
    const auto octet = parse_decimal(part < 3 ? take_until(text, '.') : text, 255);
    if (!octet) return std::nullopt;
    address.value = address.value << 8 | static_cast<uint32_t>(*octet);
  }
  return address;
}

}  // namespace relan
