// Receives and sends UDP packets together with their local address. A machine with several addresses must
// answer from the address that was contacted, or the client's NAT discards the answer.
//
// On Windows the local address is not reported, and the system chooses the source address of each packet.
#pragma once

#include "core/room/udp_relay.h"
#include "platform/os/socket.h"

namespace relan::server {

// Call once for a socket, before receive_flow().
void report_local_addresses(int fd, int family);

// These return the result of the underlying system call. `family` is that of the socket.
ssize_t receive_flow(int fd, MutableBytes buffer, room::UdpRelay::Flow& flow);
ssize_t send_flow(int fd, int family, ByteView packet, const room::UdpRelay::Flow& flow);

// Returns how many packets the system has dropped because the receive buffer was full. Zero on Windows.
uint64_t receive_overflows(int fd);

}  // namespace relan::server
