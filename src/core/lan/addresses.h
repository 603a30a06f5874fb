// The LAN's one subnet, 10.0.0.0/24, on which member i is 10.0.0.(i + 1).
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/room/protocol.h"

namespace relan::lan {

inline constexpr Ipv4 kNetwork = ipv4(10, 0, 0, 0);
inline constexpr Ipv4 kNetmask = ipv4(255, 255, 255, 0);
inline constexpr Ipv4 kSubnetBroadcast = ipv4(10, 0, 0, 255);

// One fewer than a room holds, because the last index would map to the subnet's broadcast address.
inline constexpr size_t kMaxMembers = 254;

constexpr Ipv4 address_of(room::Index index) { return {kNetwork.value + index + 1}; }

constexpr bool on_subnet(Ipv4 address) { return (address.value & kNetmask.value) == kNetwork.value; }

constexpr std::optional<room::Index> index_of(Ipv4 address) {
  if (!on_subnet(address) || address == kNetwork || address == kSubnetBroadcast) return std::nullopt;
  return static_cast<room::Index>(address.value - kNetwork.value - 1);
}

// Whether the address is a broadcast or multicast address.
constexpr bool is_group(Ipv4 address) {
  return address == kLimitedBroadcast || address == kSubnetBroadcast || address.is_multicast();
}

}  // namespace relan::lan
