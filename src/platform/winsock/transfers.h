// Carries the WinSock emulation's datagrams and streams over the operating system's sockets.
#pragma once

#include "core/winsock/backend.h"
#include "core/winsock/drops.h"
#include "platform/winsock/descriptor.h"

namespace relan::os_winsock {

// Maps a value of os::last_error() to the closest WinSock error code.
int to_winsock(int error);

// `scratch` must have room for the largest datagram.
std::optional<winsock::ReceivedDatagram> receive_from(Descriptor& socket, Bytes& scratch);
// Returns a WinSock error code. A full send buffer drops the datagram silently, as a router would.
int send_to(int fd, Endpoint to, ByteView data, winsock::Drops& drops);

// Both take a non-blocking TCP socket.
winsock::Result<std::unique_ptr<winsock::ByteStream>> connect_stream(os::EventLoop& loop, os::Fd fd,
                                                                     Endpoint to);
std::unique_ptr<winsock::ByteStream> make_accepted_stream(os::EventLoop& loop, os::Fd fd, Endpoint from);

}  // namespace relan::os_winsock
