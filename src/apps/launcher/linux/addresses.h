// The addresses that the game sees besides the members' own.
#pragma once

#include <array>

#include "core/bytes/address.h"

namespace relan::launcher {

using Mac = std::array<uint8_t, 6>;

// Locally administered, and the same for a seat on every run.
constexpr Mac mac_of(Ipv4 address) {
  const auto octet = [&](int shift) { return static_cast<uint8_t>(address.value >> shift); };
  return {0x02, 0x00, octet(24), octet(16), octet(8), octet(0)};
}

// The way out of the LAN. Every address of the LAN's own subnet can be a member's, so it lies outside.
inline constexpr Ipv4 kOutsideNetwork = ipv4(10, 0, 2, 0);
inline constexpr Ipv4 kGateway = ipv4(10, 0, 2, 2);
inline constexpr Ipv4 kNameServer = ipv4(10, 0, 2, 3);

// The far end of the game's cable, which stands in for every other machine.
inline constexpr Mac kHubMac = mac_of(kGateway);

}  // namespace relan::launcher
