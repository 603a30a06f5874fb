// IPv4 addresses as plain numbers, free of any system header.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace relan {

struct Ipv4 {
  uint32_t value = 0;  // the first octet is the most significant byte

  [[nodiscard]] constexpr bool is_multicast() const { return value >> 28 == 0xE; }
  friend constexpr auto operator<=>(Ipv4, Ipv4) = default;
};

constexpr Ipv4 ipv4(uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  return {uint32_t{a} << 24 | uint32_t{b} << 16 | uint32_t{c} << 8 | d};
}

inline constexpr Ipv4 kLimitedBroadcast = ipv4(255, 255, 255, 255);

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

}  // namespace relan
