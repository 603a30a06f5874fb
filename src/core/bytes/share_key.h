#pragma once

#include "core/bytes/fair_share.h"
#include "core/bytes/ip_endpoint.h"

namespace relan {

// Clients on loopback have no key: they are the operator's own programs, or a proxy.
inline ShareKey share_key(IpEndpoint address) {
  if (address.is_loopback()) return std::nullopt;
  if (!address.ipv4()) std::fill(address.ip.begin() + 8, address.ip.end(), uint8_t{0});
  return address.ip;
}

}  // namespace relan
