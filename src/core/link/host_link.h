// Reaches the built-in relay of "relan host". Dials all addresses of a hosted invite at once and, if none
// answers soon, asks for a tunnel. The first connection on which the relay's CHALLENGE arrives becomes the
// link.
#pragma once

#include "core/link/invite.h"
#include "core/link/network.h"

namespace relan::link {

// How long the invite's addresses are tried alone: if one of them is public, and if none is.
inline constexpr Duration kPublicHeadStart = std::chrono::seconds(1);
inline constexpr Duration kPrivateHeadStart = std::chrono::milliseconds(250);
// A link to a host fails after this long, or after the shorter time if the search for a tunnel is hopeless.
inline constexpr Duration kHostTimeout = std::chrono::milliseconds(18500);
inline constexpr Duration kHopelessTimeout = std::chrono::seconds(8);

// These two return the network's own dialer and socket, unless the invite is hosted. To keep wasm small, a
// wasm guest dials only the first address.
Dialer dialer_for(const Network& network, const Invite& invite);
std::unique_ptr<UdpSocket> open_udp_for(const Network& network, const Invite& invite);

}  // namespace relan::link
