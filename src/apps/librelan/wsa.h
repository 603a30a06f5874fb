// What the WinSock functions do around their work. Each int is zero or a WinSock error, unless it is said to
// be a call's result.
#pragma once

#include <relan/winsock.h>

#include "apps/librelan/host_handle.h"
#include "core/winsock/addresses.h"

namespace relan::librelan {

using winsock::Error;
using winsock::Result;
using winsock::Socket;

// Sets the thread's last error, unless this is zero, and gives whether it was.
bool succeeds(int error);

// Null unless this thread's host has had its WSAStartup().
std::shared_ptr<HostHandle> started_machine();
Result<std::shared_ptr<OpenSocket>> find_socket(relan_SOCKET s);
Result<relan_SOCKET> add_socket(const std::shared_ptr<HostHandle>& machine,
                                Result<std::unique_ptr<Socket>> made);

// Runs `body`, which gives a Result<Value>, and turns that into a call's result and last error.
template <typename Value, typename Body>
Value wsa_call(Value failed, Body body) {
  return call(failed, [&]() -> Value {
    runtime().refresh();
    const Result<Value> result = body();
    return succeeds(result.error) ? result.value : failed;
  });
}

template <typename Value, typename Body>
Value machine_call(Value failed, Body body) {
  return wsa_call(failed, [&]() -> Result<Value> {
    const auto machine = started_machine();
    if (!machine) return Error{RELAN_WSANOTINITIALISED};
    return body(machine);
  });
}

// `body` gives a call's result, or an Error.
int socket_call(relan_SOCKET s, const std::function<Result<int>(OpenSocket&)>& body);
// For a call whose result is zero. `body` gives the error.
int plain_socket_call(relan_SOCKET s, const std::function<int(OpenSocket&)>& body);

// Blocks as WinSock does, with the thread's hook. It fails with WSAETIMEDOUT, WSAEINTR or WSAEINPROGRESS.
int block(const Scheduler::Attempt& attempt, Time deadline);

// Repeats `operation` while it gives WSAEWOULDBLOCK, if the socket is one that blocks.
int perform(OpenSocket& open, Time deadline, const std::function<int(Socket&)>& operation);
// By SO_RCVTIMEO or SO_SNDTIMEO.
inline Time deadline_after(int32_t option) {
  return option == 0 ? kNever : runtime().scheduler().after(static_cast<uint32_t>(option));
}

inline ByteView view_of(const void* data, int size) {
  return view_of(data, static_cast<size_t>(std::max(size, 0)));
}
inline MutableBytes space_of(void* data, int size) {
  return space_of(data, static_cast<size_t>(std::max(size, 0)));
}

// Whether an address of the protocol fits what a call was given for it.
inline bool has_address_room(winsock::Protocol protocol, const relan_sockaddr* name, const int* size) {
  return name != nullptr && size != nullptr && *size >= static_cast<int>(winsock::address_size(protocol));
}

// After has_address_room().
inline void give_address(winsock::Protocol protocol, Endpoint endpoint, relan_sockaddr* name, int* size) {
  winsock::write_address(protocol, endpoint, space_of(name, *size));
  *size = static_cast<int>(winsock::address_size(protocol));
}

}  // namespace relan::librelan
