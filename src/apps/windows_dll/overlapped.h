// Overlapped I/O. An operation that cannot complete at once waits in its socket's queue. A thread retries the
// operation when the broker (relan.exe, which holds the sockets) reports that its condition holds.
#pragma once

#include "apps/windows_dll/sockets.h"

namespace relan::windows::dll {

// An attempt returns this after it has passed its operation to continue_on().
inline constexpr int kContinuesElsewhere = -1;

// Starts an overlapped call and returns as WSARecv() does. Waits for the result if the operation has no
// OVERLAPPED, or if the socket was made without WSA_FLAG_OVERLAPPED. AcceptEx() never waits.
int start_overlapped(SOCKET s, const OverlappedOp& operation, DWORD* size);
OverlappedOp::Routine routine_of(LPWSAOVERLAPPED_COMPLETION_ROUTINE routine, OVERLAPPED* overlapped);

// Keep a stream in order while overlapped sends are queued. The first waits for them, and returns false with
// the last error set if the socket is non-blocking. The second queues the shutdown() behind them, and returns
// false if there are none.
bool await_queued_sends(SOCKET s);
bool defer_shutdown(SOCKET s, int how);

// Call these with the table's mutex held.
// Moves the rest of an operation to the queue of another socket.
void continue_on(SocketState& socket, OverlappedOp operation);
// Cancels the chosen operations that were started on the socket, and returns their number.
size_t cancel_overlapped(SocketState& socket, const std::function<bool(const OverlappedOp&)>& chosen);
// Ends every operation that involves a socket which is about to close.
void abort_overlapped(SocketState& socket);
void abort_receives(SocketState& socket);
// Tells the broker which conditions the socket's operations wait for.
void watch_conditions(SocketState& socket);

// Runs `task` in the thread's next alertable wait. The handle needs THREAD_SET_CONTEXT.
void queue_apc(HANDLE thread, std::function<void()> task);
// Returns an OVERLAPPED for a call of relan's own, which sets `event` and posts to no completion port.
OVERLAPPED private_overlapped(HANDLE event);

// Converts between a WinSock error and the NTSTATUS in an OVERLAPPED.
ULONG ntstatus_for(int error);
int error_for(ULONG status);
// Returns the error that ReadFile() and its like give for a WinSock error.
DWORD file_error_for(int error);

}  // namespace relan::windows::dll
