// What this process keeps of its sockets. The sockets themselves are the broker's.
#pragma once

#include <list>
#include <map>
#include <span>

#include "apps/windows_dll/call.h"

namespace relan::windows::dll {

struct Outcome {
  int error = 0;
  DWORD size = 0;
};

// An overlapped call that has yet to end.
struct Operation {
  // It never blocks. With WSAEWOULDBLOCK it is tried again.
  std::function<Outcome()> attempt;
  OVERLAPPED* overlapped = nullptr;
  LPWSAOVERLAPPED_COMPLETION_ROUTINE routine = nullptr;
  DWORD thread_id = GetCurrentThreadId();
};

// A SOCKET is the handle of an event, so that no other handle has its number.
struct Socket {
  int family = 0;
  int type = 0;
  int protocol = 0;
  HANDLE port = nullptr;
  ULONG_PTR key = 0;
  bool skips_port_on_success = false;
  std::list<Operation> reads;
  std::list<Operation> writes;
};

struct Sockets {
  Lock lock;
  std::map<SOCKET, Socket> open;
  int startups = 0;
  bool has_pump = false;
};

Sockets& sockets();
// With the lock held. Null if it is none, and then the last error says so.
Socket* find_socket(SOCKET s);

// Gives what WSARecv() or WSASend() would.
int start_overlapped(SOCKET s, std::list<Operation> Socket::* queue, Operation operation, DWORD* size);
// With the lock held. Gives how many there were.
size_t cancel_overlapped(SOCKET s, Socket& socket, const std::function<bool(const Operation&)>& chosen);

// One try, with or without blocking.
Outcome send_buffers(SOCKET s, std::span<const WSABUF> buffers, DWORD flags, const sockaddr* to, int to_size,
                     bool never_block);
Outcome receive_buffers(SOCKET s, std::span<const WSABUF> buffers, DWORD flags, sockaddr* from,
                        int* from_size, bool never_block);

// For SIO_GET_EXTENSION_FUNCTION_POINTER. Null if we have none.
void* find_extension(const GUID& id);
// For SO_PROTOCOL_INFO.
int describe_protocol(SOCKET s, bool wide, char* value, int* size);
// In network order, or zero.
inline uint32_t own_address() {
  const int address = Call(Op::kAdapter).run();
  return address == SOCKET_ERROR ? 0 : static_cast<uint32_t>(address);
}

}  // namespace relan::windows::dll
