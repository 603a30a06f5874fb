// AcceptEx() and its kin, and the result of an overlapped call.
#include "apps/windows_dll/sockets.h"
// It needs that first.
#include <mswsock.h>

#include "apps/windows_dll/exports.h"

namespace relan::windows::dll {
namespace {

BOOL start(SOCKET s, std::list<Operation> Socket::* queue, std::function<Outcome()> attempt,
           OVERLAPPED* overlapped, DWORD* size) {
  const int result = overlapped == nullptr
                         ? fail(WSAEINVAL)
                         : start_overlapped(s, queue, {std::move(attempt), overlapped}, size);
  return result == 0 ? TRUE : FALSE;
}

// Each of AcceptEx()'s two places has the address's size, and then the address.
void write_address(Op which, SOCKET s, char* place, DWORD capacity) {
  int size = static_cast<int>(capacity - sizeof size);
  if (capacity < sizeof size) return;
  if (Call(which, s).name_out(place + sizeof size, &size).run() != 0) size = 0;
  std::memcpy(place, &size, sizeof size);
}

void read_address(char* place, DWORD capacity, sockaddr** address, int* size) {
  if (capacity < sizeof *size) return;
  *address = reinterpret_cast<sockaddr*>(place + sizeof *size);
  std::memcpy(size, place, sizeof *size);
}

BOOL WINAPI AcceptEx(SOCKET listener, SOCKET s, void* output, DWORD capacity, DWORD local_size,
                     DWORD remote_size, DWORD* received, OVERLAPPED* overlapped) {
  auto* const bytes = static_cast<char*>(output);
  if (capacity > 0) note_lack("AcceptEx() that waits for data");
  return start(
      listener, &Socket::reads,
      [=]() -> Outcome {
        if (bytes == nullptr || remote_size < sizeof(sockaddr) + 16) return {WSAEFAULT};
        if (capacity > 0) return {WSAEOPNOTSUPP};
        if (find_socket(s) == nullptr ||
            Call(Op::kAccept, listener, {static_cast<int64_t>(s)}).never_block().run() != 0)
          return {last_error()};
        write_address(Op::kLocalName, s, bytes, local_size);
        write_address(Op::kPeerName, s, bytes + local_size, remote_size);
        return {};
      },
      overlapped, received);
}

void WINAPI GetAcceptExSockaddrs(void* output, DWORD capacity, DWORD local_size, DWORD remote_size,
                                 sockaddr** local, int* local_given, sockaddr** remote, int* remote_given) {
  read_address(static_cast<char*>(output) + capacity, local_size, local, local_given);
  read_address(static_cast<char*>(output) + capacity + local_size, remote_size, remote, remote_given);
}

// A refusal comes through the OVERLAPPED, however quick it is.
BOOL WINAPI connect_ex(SOCKET s, const sockaddr* name, int size, void* data, DWORD data_size, DWORD* sent,
                       OVERLAPPED* overlapped) {
  if (overlapped != nullptr && Call(Op::kConnect, s).name_in(name, size).never_block().run_started() != 0 &&
      last_error() != WSAEWOULDBLOCK && last_error() != WSAECONNREFUSED && last_error() != WSAEHOSTUNREACH)
    return FALSE;
  return start(
      s, &Socket::writes,
      [=, first = true]() mutable -> Outcome {
        if (std::exchange(first, false)) return {WSAEWOULDBLOCK};
        if (Call(Op::kConnectResult, s).run() != 0) return {last_error()};
        const WSABUF buffer{data_size, static_cast<char*>(data)};
        return data == nullptr || data_size == 0 ? Outcome()
                                                 : send_buffers(s, {&buffer, 1}, 0, nullptr, 0, true);
      },
      overlapped, sent);
}

BOOL WINAPI disconnect_ex(SOCKET s, OVERLAPPED* overlapped, DWORD flags, DWORD /*reserved*/) {
  if (flags != 0) note_lack("TF_REUSE_SOCKET");
  const auto attempt = [=]() -> Outcome {
    if (flags != 0) return {WSAEOPNOTSUPP};
    return {Call(Op::kShutdown, s, {SD_SEND}).run_started() == 0 ? 0 : last_error()};
  };
  if (overlapped != nullptr) return start(s, &Socket::writes, attempt, overlapped, nullptr);
  const int error = attempt().error;
  return error == 0 || fail(error) == 0 ? TRUE : FALSE;
}

BOOL WINAPI TransmitFile(SOCKET /*s*/, HANDLE /*file*/, DWORD /*size*/, DWORD /*piece*/,
                         OVERLAPPED* /*overlapped*/, TRANSMIT_FILE_BUFFERS* /*buffers*/, DWORD /*flags*/) {
  note_lack("TransmitFile");
  SetLastError(WSAEOPNOTSUPP);
  return FALSE;
}

BOOL WSAAPI WSAGetOverlappedResult(SOCKET s, OVERLAPPED* overlapped, DWORD* size, BOOL wait, DWORD* flags) {
  if (overlapped == nullptr || size == nullptr || flags == nullptr) return fail(WSAEFAULT) == 0;
  *flags = 0;
  if (GetOverlappedResult(os::handle_from(s), overlapped, size, wait) != 0) return TRUE;
  if (overlapped->Internal != STATUS_PENDING) SetLastError(overlapped->OffsetHigh);
  return FALSE;
}

}  // namespace

void* find_extension(const GUID& id) {
  const std::array<std::pair<GUID, Export>, 5> known{
      {{WSAID_ACCEPTEX, RELAN_OURS(AcceptEx)},
       {WSAID_GETACCEPTEXSOCKADDRS, RELAN_OURS(GetAcceptExSockaddrs)},
       {WSAID_TRANSMITFILE, RELAN_OURS(TransmitFile)},
       {WSAID_CONNECTEX, stand_in<std::remove_pointer_t<LPFN_CONNECTEX>>("", connect_ex)},
       {WSAID_DISCONNECTEX, stand_in<std::remove_pointer_t<LPFN_DISCONNECTEX>>("", disconnect_ex)}}};
  for (const auto& [guid, ours] : known) {
    if (guid == id) return ours.function;
  }
  note_lack("an extension of WinSock's, such as WSARecvMsg");
  return nullptr;
}

Exports extension_exports() {
  static const std::array kList{RELAN_OURS(AcceptEx), RELAN_OURS(GetAcceptExSockaddrs),
                                RELAN_OURS(TransmitFile), RELAN_OURS(WSAGetOverlappedResult)};
  return kList;
}

}  // namespace relan::windows::dll
