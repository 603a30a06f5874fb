// MAC addresses, and the IP addresses that the game sees besides those of the members.
#pragma once

#include <array>

#include "core/bytes/address.h"

namespace relan::launcher {

using Mac = std::array<uint8_t, 6>;

// A locally administered address, derived from the IP address so that it is the same on every run.
// lan::link_local_of() is the EUI-64 form of this address.
constexpr Mac mac_of(Ipv4 address) {
  const auto octet = [&](int shift) { return static_cast<uint8_t>(address.value >> shift); };
  return {0x02, 0x00, octet(24), octet(16), octet(8), octet(0)};
}

// The gateway and the DNS server are in a second subnet, because members can use every address of the LAN.
// That subnet has only these two addresses, so that it hides little of the machine's real network.
inline constexpr Ipv4 kGateway = ipv4(10, 0, 2, 2);
inline constexpr Ipv4 kNameServer = ipv4(10, 0, 2, 3);
inline constexpr Ipv4 kOutsideNetmask = ipv4(255, 255, 255, 254);

// The game sees this one MAC address for every other machine. It belongs to the proxy namespace (network.h).
inline constexpr Mac kProxyMac = mac_of(kGateway);

}  // namespace relan::launcher
