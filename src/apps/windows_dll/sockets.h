// Per-process socket state and overlapped I/O. The sockets themselves live in relan.exe (the broker).
#pragma once

#include <list>
#include <map>
#include <span>

#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {

struct IoResult {
  int error = 0;
  DWORD size = 0;
};

// A pending overlapped call.
struct OverlappedOp {
  // Never blocks. After WSAEWOULDBLOCK, the attempt is repeated when the socket is ready.
  std::function<IoResult()> attempt;
  OVERLAPPED* overlapped = nullptr;
  LPWSAOVERLAPPED_COMPLETION_ROUTINE routine = nullptr;
  DWORD thread_id = GetCurrentThreadId();
};

// A SOCKET's value is the handle of an event, so that no SOCKET equals any other handle of the process.
struct SocketState {
  int family = 0;
  int type = 0;
  int protocol = 0;
  HANDLE port = nullptr;  // I/O completion port, and its key
  ULONG_PTR key = 0;
  bool skips_port_on_success = false;  // FILE_SKIP_COMPLETION_PORT_ON_SUCCESS
  std::list<OverlappedOp> reads;
  std::list<OverlappedOp> writes;
};

struct SocketTable {
  RecursiveMutex mutex;
  std::map<SOCKET, SocketState> open;
  int startups = 0;               // WSAStartup() calls not yet matched by WSACleanup()
  bool has_retry_thread = false;  // the thread that repeats pending overlapped calls has started
};

SocketTable& sockets();
// Call with the table's mutex held. For an unknown socket, returns null and sets the last error.
SocketState* find_socket(SOCKET s);

// Starts an overlapped call and returns as WSARecv() does. With a null `queue`, the call never waits.
int start_overlapped(SOCKET s, std::list<OverlappedOp> SocketState::* queue, OverlappedOp operation,
                     DWORD* size);
// Call with the table's mutex held. Returns the number of operations cancelled.
size_t cancel_overlapped(SOCKET s, SocketState& socket,
                         const std::function<bool(const OverlappedOp&)>& chosen);

// One scatter/gather send or receive.
IoResult send_buffers(SOCKET s, std::span<const WSABUF> buffers, DWORD flags, const sockaddr* to, int to_size,
                      bool never_block);
IoResult receive_buffers(SOCKET s, std::span<const WSABUF> buffers, DWORD flags, sockaddr* from,
                         int* from_size, bool never_block);

// Implements SIO_GET_EXTENSION_FUNCTION_POINTER. Returns null for an unsupported extension.
void* find_extension(const GUID& id);
// Implements SO_PROTOCOL_INFO.
int describe_protocol(SOCKET s, bool wide, char* value, int* size);
// Returns the game's address on the virtual LAN in network order, or zero.
inline uint32_t own_address() {
  const int address = BrokerCall(NameOp::kAdapter).run();
  return address == SOCKET_ERROR ? 0 : static_cast<uint32_t>(address);
}

}  // namespace relan::windows::dll
