// Sends and receives, for the hooks that are built on them.
#pragma once

#include "apps/windows_dll/overlapped.h"

namespace relan::windows::dll {

// One send or receive, with copies of what the game may free once an overlapped call has returned. The game
// must keep the data itself valid.
struct Transfer {
  std::vector<WSABUF> buffers;
  DWORD flags = 0;
  std::string to;  // a sockaddr, or empty
  sockaddr* from = nullptr;
  int* from_size = nullptr;
};

IoResult send_buffers(SOCKET s, const Transfer& transfer, bool never_block);
IoResult receive_buffers(SOCKET s, const Transfer& transfer, bool never_block);
OverlappedOp overlapped_send(Transfer transfer, OVERLAPPED* overlapped, OverlappedOp::Routine routine);
OverlappedOp overlapped_receive(Transfer transfer, OVERLAPPED* overlapped, OverlappedOp::Routine routine);

// Games get these two through SIO_GET_EXTENSION_FUNCTION_POINTER.
int WSAAPI WSASendMsg(SOCKET s, WSAMSG* message, DWORD flags, DWORD* sent, OVERLAPPED* overlapped,
                      LPWSAOVERLAPPED_COMPLETION_ROUTINE routine);
int WSAAPI WSARecvMsg(SOCKET s, WSAMSG* message, DWORD* received, OVERLAPPED* overlapped,
                      LPWSAOVERLAPPED_COMPLETION_ROUTINE routine);

}  // namespace relan::windows::dll
