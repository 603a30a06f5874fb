// The process's table of sockets. The sockets themselves live in relan.exe (the broker).
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <set>
#include <span>

#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {

struct IoResult {
  int error = 0;
  DWORD size = 0;
};

struct SocketState;

// An overlapped call. See overlapped.h.
struct OverlappedOp {
  using Routine = std::function<void(IoResult)>;

  // Never blocks. After WSAEWOULDBLOCK, the attempt is repeated when `condition` holds for the socket `s`.
  std::function<IoResult(SOCKET s, OverlappedOp& self)> attempt;
  int32_t condition = kReadable;
  OVERLAPPED* overlapped = nullptr;
  Routine routine;  // runs as an APC, in place of the event and the completion port
  // The call returns WSA_IO_PENDING whatever its first attempt gives, as some calls of Windows do.
  bool always_pends = false;

  SocketState* owner = nullptr;     // the socket that the call was made on
  SocketState* acceptor = nullptr;  // AcceptEx()'s second socket
  bool has_waited = false;
  DWORD thread_id = GetCurrentThreadId();
};

// What all handles of a socket share. A SOCKET's value is the handle of an event, so that no SOCKET equals
// any other handle of the process.
struct SocketState : SocketDescription {
  std::set<SOCKET> handles;
  HANDLE port = nullptr;  // I/O completion port, and its key
  ULONG_PTR key = 0;
  LPOVERLAPPED_COMPLETION_ROUTINE pool_routine = nullptr;  // from BindIoCompletionCallback()
  bool skips_port_on_success = false;                      // FILE_SKIP_COMPLETION_PORT_ON_SUCCESS
  bool is_acceptor = false;                                // of a pending AcceptEx()
  bool needs_context = false;                              // from ConnectEx() until SO_UPDATE_CONNECT_CONTEXT
  std::map<int32_t, std::list<OverlappedOp>> pending;      // by condition
  bool is_watched = false;                                 // the last SocketOp::kWatch had a condition
};

struct SocketTable {
  RecursiveMutex mutex;
  std::map<uint32_t, SocketState> by_id;
  std::map<SOCKET, SocketState*> open;
  std::atomic<int> startups = 0;  // WSAStartup() calls not yet matched by WSACleanup()
  bool has_retry_thread = false;  // the thread that repeats pending overlapped calls has started
};

SocketTable& sockets();
// Call with the table's mutex held. Asks the broker about an unknown handle, which the process may have got
// from another. For a handle that is no socket, returns null and sets the last error.
SocketState* find_socket(SOCKET s);
// Like find_socket(), but takes the mutex.
bool is_socket(SOCKET s);
// Returns whether this process has used the handle as a socket. Waits for no other thread's call to the
// broker.
bool is_known_socket(SOCKET s);

// Makes a handle for a new socket. `make` asks the broker for that socket. Returns INVALID_SOCKET on failure.
SOCKET add_socket(const std::function<BrokerCall(SOCKET)>& make);
// Takes the handles that the process has inherited into the table.
void add_inherited_sockets();
// Ends the pending calls if this is the socket's last handle, and closes the handle.
void remove_socket(SOCKET s);
// Implements closesocket().
int close_socket(SOCKET s);

// Returns the game's address on the virtual LAN in network order, or zero.
inline uint32_t own_address() {
  const int address = BrokerCall(NameOp::kAdapter).run();
  return address == SOCKET_ERROR ? 0 : static_cast<uint32_t>(address);
}
// Implements SO_PROTOCOL_INFO.
int describe_protocol(SOCKET s, bool wide, char* value, int* size);

}  // namespace relan::windows::dll
