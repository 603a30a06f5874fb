// Hooks for Microsoft's WinSock extensions (AcceptEx() and others) and WSAGetOverlappedResult().
#include "apps/windows_dll/sockets.h"
// Needs the WinSock headers above.
#include <mswsock.h>

#include "apps/windows_dll/stub.h"

namespace relan::windows::dll {
namespace {

BOOL start_extension(SOCKET s, std::list<OverlappedOp> SocketState::* queue,
                     std::function<IoResult()> attempt, OVERLAPPED* overlapped, DWORD* size) {
  if (overlapped == nullptr) return fail(WSAEINVAL, FALSE);
  return start_overlapped(s, queue, {std::move(attempt), overlapped}, size) == 0 ? TRUE : FALSE;
}

// Each of AcceptEx()'s two address areas holds the address's size, then the address.
void write_address(SocketOp which, SOCKET s, char* area, DWORD capacity) {
  int size = static_cast<int>(capacity - sizeof size);
  if (capacity < sizeof size) return;
  if (BrokerCall(which, s).name_out(area + sizeof size, &size).run() != 0) size = 0;
  std::memcpy(area, &size, sizeof size);
}

void read_address(char* area, DWORD capacity, sockaddr** address, int* size) {
  if (capacity < sizeof *size) return;
  *address = reinterpret_cast<sockaddr*>(area + sizeof *size);
  std::memcpy(size, area, sizeof *size);
}

BOOL WINAPI AcceptEx(SOCKET listener, SOCKET s, void* output, DWORD capacity, DWORD local_size,
                     DWORD remote_size, DWORD* received, OVERLAPPED* overlapped) {
  auto* const bytes = static_cast<char*>(output);
  if (capacity > 0) log_unsupported("AcceptEx() that waits for data");
  return start_extension(
      listener, &SocketState::reads,
      [=]() -> IoResult {
        if (bytes == nullptr || remote_size < sizeof(sockaddr) + 16) return {WSAEFAULT};
        if (capacity > 0) return {WSAEOPNOTSUPP};
        if (find_socket(s) == nullptr ||
            BrokerCall(SocketOp::kAccept, listener, {static_cast<int64_t>(s)}).never_block().run() != 0)
          return {last_error()};
        write_address(SocketOp::kLocalName, s, bytes, local_size);
        write_address(SocketOp::kPeerName, s, bytes + local_size, remote_size);
        return {};
      },
      overlapped, received);
}

void WINAPI GetAcceptExSockaddrs(void* output, DWORD capacity, DWORD local_size, DWORD remote_size,
                                 sockaddr** local, int* local_length, sockaddr** remote, int* remote_length) {
  read_address(static_cast<char*>(output) + capacity, local_size, local, local_length);
  read_address(static_cast<char*>(output) + capacity + local_size, remote_size, remote, remote_length);
}

// ConnectEx(). The first attempt always pends, so that even an immediate refusal goes through the OVERLAPPED.
BOOL WINAPI connect_ex(SOCKET s, const sockaddr* name, int size, void* data, DWORD data_size, DWORD* sent,
                       OVERLAPPED* overlapped) {
  if (overlapped != nullptr &&
      BrokerCall(SocketOp::kConnect, s).name_in(name, size).never_block().run_if_started() != 0 &&
      last_error() != WSAEWOULDBLOCK && last_error() != WSAECONNREFUSED && last_error() != WSAEHOSTUNREACH)
    return FALSE;
  return start_extension(
      s, &SocketState::writes,
      [=, first = true]() mutable -> IoResult {
        if (std::exchange(first, false)) return {WSAEWOULDBLOCK};
        if (BrokerCall(SocketOp::kConnectResult, s).run() != 0) return {last_error()};
        const WSABUF buffer{data_size, static_cast<char*>(data)};
        return data == nullptr || data_size == 0 ? IoResult()
                                                 : send_buffers(s, {&buffer, 1}, 0, nullptr, 0, true);
      },
      overlapped, sent);
}

BOOL WINAPI disconnect_ex(SOCKET s, OVERLAPPED* overlapped, DWORD flags, DWORD /*reserved*/) {
  if (flags != 0) log_unsupported("TF_REUSE_SOCKET");
  const auto attempt = [=]() -> IoResult {
    if (flags != 0) return {WSAEOPNOTSUPP};
    return {BrokerCall(SocketOp::kShutdown, s, {SD_SEND}).run_if_started() == 0 ? 0 : last_error()};
  };
  if (overlapped != nullptr) return start_extension(s, &SocketState::writes, attempt, overlapped, nullptr);
  const int error = attempt().error;
  return error == 0 ? TRUE : fail(error, FALSE);
}

BOOL WINAPI TransmitFile(SOCKET /*s*/, HANDLE /*file*/, DWORD /*size*/, DWORD /*piece*/,
                         OVERLAPPED* /*overlapped*/, TRANSMIT_FILE_BUFFERS* /*buffers*/, DWORD /*flags*/) {
  log_unsupported("TransmitFile");
  return fail(WSAEOPNOTSUPP, FALSE);
}

BOOL WSAAPI WSAGetOverlappedResult(SOCKET s, OVERLAPPED* overlapped, DWORD* size, BOOL wait, DWORD* flags) {
  if (overlapped == nullptr || size == nullptr || flags == nullptr) return fail(WSAEFAULT, FALSE);
  *flags = 0;
  if (GetOverlappedResult(os::handle_from(s), overlapped, size, wait) != 0) return TRUE;
  if (overlapped->Internal != STATUS_PENDING) SetLastError(overlapped->OffsetHigh);  // the WinSock error
  return FALSE;
}

}  // namespace

void* find_extension(const GUID& id) {
  const std::array<std::pair<GUID, ApiHook>, 5> known{
      {{WSAID_ACCEPTEX, RELAN_HOOK(AcceptEx)},
       {WSAID_GETACCEPTEXSOCKADDRS, RELAN_HOOK(GetAcceptExSockaddrs)},
       {WSAID_TRANSMITFILE, RELAN_HOOK(TransmitFile)},
       {WSAID_CONNECTEX, make_hook<std::remove_pointer_t<LPFN_CONNECTEX>>("", connect_ex)},
       {WSAID_DISCONNECTEX, make_hook<std::remove_pointer_t<LPFN_DISCONNECTEX>>("", disconnect_ex)}}};
  for (const auto& [guid, hook] : known) {
    if (guid == id) return hook.function;
  }
  log_unsupported("an extension of WinSock's, such as WSARecvMsg");
  return nullptr;
}

ApiHooks extension_hooks() {
  return {RELAN_HOOK(AcceptEx),
          RELAN_HOOK(GetAcceptExSockaddrs),
          RELAN_HOOK(TransmitFile),
          RELAN_HOOK(WSAGetOverlappedResult),
          RELAN_STUB(WSAJoinLeaf, -1, WSAEOPNOTSUPP),
          RELAN_STUB(WSASendMsg, -1, WSAEOPNOTSUPP),
          RELAN_STUB(WSADuplicateSocketA, -1, WSAEOPNOTSUPP),
          RELAN_STUB(WSADuplicateSocketW, -1, WSAEOPNOTSUPP)};
}

}  // namespace relan::windows::dll
