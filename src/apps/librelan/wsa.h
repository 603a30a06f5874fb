// Helpers for the functions of <relan/winsock.h>. A function that returns int returns zero or a WinSock error
// code, unless noted. A `host` is a HostHandle: one emulated machine with its own sockets.
#pragma once

#include <relan/winsock.h>

#include "apps/librelan/host_handle.h"

namespace relan::librelan {

using winsock::HostEntry;
using winsock::Result;
using winsock::WinsockSocket;
using winsock::WsaError;

// Returns whether `error` is zero. Otherwise stores `error` as the thread's last error.
bool succeeds(int error);

// Returns the emulated machine that this thread's sockets belong to, or null before WSAStartup().
std::shared_ptr<HostHandle> started_host();
Result<relan_SOCKET> add_socket(const std::shared_ptr<HostHandle>& host,
                                Result<std::unique_ptr<WinsockSocket>> made);
// Resolves `name` for `host`. Releases the library lock (LibraryLock) while the system's resolver runs.
Result<HostEntry> look_up(HostHandle& host, std::string_view name);

// Runs `body`, which returns a Result<Value>. On an error, sets the last error and returns `failed`.
template <typename Value, typename Body>
Value wsa_call(Value failed, Body body) {
  return call(failed, [&]() -> Value {
    runtime().refresh();
    const Result<Value> result = invoke_body<Result<Value>>(body);
    return succeeds(result.error) ? result.value : failed;
  });
}

// Like wsa_call(), but passes started_host() to `body`. Fails before WSAStartup().
template <typename Value, typename Body>
Value host_call(Value failed, Body body) {
  return wsa_call(failed, [&]() -> Result<Value> {
    const auto host = started_host();
    if (!host) return WsaError{RELAN_WSANOTINITIALISED};
    return invoke_body<Result<Value>>(body, host);
  });
}

// Runs `body` on the socket `s`. Returns the value from `body`, or SOCKET_ERROR. As on Windows, success
// clears the last error.
int socket_call(relan_SOCKET s, const std::function<Result<int>(SocketHandle&)>& body);
// For a call that returns zero or SOCKET_ERROR. `body` returns the error code.
int plain_socket_call(relan_SOCKET s, const std::function<int(SocketHandle&)>& body);

// Waits for `attempt`, running any blocking hook. May return WSAETIMEDOUT, WSAEINTR or WSAEINPROGRESS.
int block(const Scheduler::Attempt& attempt, Time deadline);

// Runs `operation`. On a blocking socket, retries while the result is WSAEWOULDBLOCK.
int perform(SocketHandle& open, Time deadline, const std::function<int(WinsockSocket&)>& operation);
// Converts a value of SO_RCVTIMEO or SO_SNDTIMEO to a deadline.
inline Time deadline_after(int32_t option) {
  return option == 0 ? kNever : scheduler().after(static_cast<uint32_t>(option));
}

// Returns whether the caller's buffer can hold an address of the family.
inline bool can_hold_name(winsock::Family family, const relan_sockaddr* name, const int* size) {
  return name != nullptr && size != nullptr && *size >= static_cast<int>(winsock::name_size(family));
}

// Call can_hold_name() first.
inline void store_name(winsock::Family family, const winsock::SocketName& value, relan_sockaddr* name,
                       int* size) {
  winsock::write_name(family, value, space_of(name, *size));
  *size = static_cast<int>(winsock::name_size(family));
}

// Implements recvfrom(), and fills `info` for WSARecvMsg() unless that is null.
int receive_from(relan_SOCKET s, char* buffer, int capacity, int flags, relan_sockaddr* from, int* from_size,
                 winsock::PacketInfo* info);
// Implements WSAIoctl(). May block.
winsock::IoctlResult control(SocketHandle& open, uint32_t command, ByteView input, MutableBytes output);

}  // namespace relan::librelan
