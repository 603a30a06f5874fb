// The real network, as a member of a room uses it: WebSocket links, a UDP socket and random numbers.
#pragma once

#include "core/link/network.h"
#include "platform/link/native_link.h"

namespace relan::link {

// For IPv4 and, where the system has it, IPv6. The result is invalid on failure.
os::Fd udp_socket_on_free_port();

// Opens a UDP socket on a free port. Returns null if the system allows none.
// After each wait of `loop`, call receive() until nullopt.
std::unique_ptr<UdpSocket> open_native_udp(os::EventLoop& loop);

// `direct` is as in Network.
Network native_network(os::EventLoop& loop, NativeOptions options, bool direct);

}  // namespace relan::link
