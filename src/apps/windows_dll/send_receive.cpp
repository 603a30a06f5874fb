// Hooks for sending and receiving.
#include "apps/windows_dll/sockets.h"
// Needs the WinSock headers above.
#include <mswsock.h>

#include "apps/windows_dll/api_hooks.h"

namespace relan::windows::dll {
namespace {

using Buffers = std::span<const WSABUF>;

constexpr size_t kMaxSend = 16 * kMiB;

// Data too large for the shared-memory mailbox is passed by address, and relan.exe reads the game's memory.
int send_bytes(SOCKET s, const char* data, int size, int flags, const sockaddr* to, int to_size,
               bool never_block) {
  const auto place = uint64_t{reinterpret_cast<uintptr_t>(data)};
  const bool fits = size <= kMaxData || data == nullptr;
  return BrokerCall(
             SocketOp::kSend, s,
             {flags, fits ? 0 : size, static_cast<uint32_t>(place), static_cast<uint32_t>(place >> 32)})
      .name_in(to, to_size)
      .data_in(data, fits ? size : 0)
      .never_block(never_block)
      .run_if_started();
}

int receive_bytes(SOCKET s, char* buffer, int capacity, int flags, sockaddr* from, int* from_size,
                  bool never_block) {
  // `from` is in-out because a stream socket leaves the address unchanged.
  const auto once = [&](char* place, int size) {
    return BrokerCall(SocketOp::kReceive, s, {flags})
        .name_in_out(from, from_size)
        .data_out(place, &size)
        .never_block(never_block)
        .run_if_started();
  };
  int total = once(buffer, capacity);
  // One call returns at most kMaxData bytes, so MSG_WAITALL repeats while each call comes back full.
  while ((flags & MSG_WAITALL) != 0 && total > 0 && total < capacity && total % kMaxData == 0) {
    const int more = once(buffer + total, capacity - total);
    if (more <= 0) break;
    total += more;
  }
  return total;
}

size_t total_size(Buffers buffers) {
  uint64_t total = 0;
  for (const WSABUF& buffer : buffers) total += buffer.len;
  return static_cast<size_t>(std::min<uint64_t>(total, kMaxSend));
}

int check_buffers(const WSABUF* buffers, DWORD count, bool has_result) {
  if (buffers == nullptr || !has_result) return WSAEFAULT;
  if (count == 0) return WSAEINVAL;
  const auto is_null = [](const WSABUF& buffer) { return buffer.buf == nullptr && buffer.len > 0; };
  return std::ranges::any_of(Buffers(buffers, count), is_null) ? WSAEFAULT : 0;
}

int report_result(IoResult outcome, DWORD* size) {
  if (outcome.error == 0 || outcome.error == WSAEMSGSIZE) *size = outcome.size;
  return outcome.error == 0 ? 0 : fail(outcome.error);
}

int WSAAPI sendto(SOCKET s, const char* data, int size, int flags, const sockaddr* to, int to_size) {
  return send_bytes(s, data, size, flags, to, to_size, /*never_block=*/false);
}
int WSAAPI send(SOCKET s, const char* data, int size, int flags) {
  return send_bytes(s, data, size, flags, nullptr, 0, /*never_block=*/false);
}

int WSAAPI recvfrom(SOCKET s, char* buffer, int capacity, int flags, sockaddr* from, int* from_size) {
  return receive_bytes(s, buffer, capacity, flags, from, from_size, /*never_block=*/false);
}
int WSAAPI recv(SOCKET s, char* buffer, int capacity, int flags) {
  return receive_bytes(s, buffer, capacity, flags, nullptr, nullptr, /*never_block=*/false);
}

int WINAPI WSARecvEx(SOCKET s, char* buffer, int capacity, int* flags) {
  const int size = dll::recv(s, buffer, capacity, *flags);
  const bool partial = size == SOCKET_ERROR && last_error() == WSAEMSGSIZE;
  *flags = partial ? MSG_PARTIAL : 0;
  return partial ? capacity : size;
}

// An overlapped call copies the WSABUF array and the address, which the game may free on return. The game
// must keep the data itself valid.
int WSAAPI WSASendTo(SOCKET s, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags, const sockaddr* to,
                     int to_size, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (const int error = check_buffers(buffers, count, sent != nullptr || overlapped != nullptr); error != 0)
    return fail(error);
  if (overlapped == nullptr)
    return report_result(send_buffers(s, {buffers, count}, flags, to, to_size, false), sent);
  const auto* name = reinterpret_cast<const char*>(to);
  const std::string address(name, name + (to == nullptr ? 0 : std::clamp(to_size, 0, 128)));
  const auto attempt = [=, list = std::vector(buffers, buffers + count)] {
    const auto* copy = to == nullptr ? nullptr : reinterpret_cast<const sockaddr*>(address.data());
    return send_buffers(s, list, flags, copy, to_size, true);
  };
  return start_overlapped(s, &SocketState::writes, {attempt, overlapped, routine}, sent);
}

int WSAAPI WSASend(SOCKET s, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags, OVERLAPPED* overlapped,
                   LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  return dll::WSASendTo(s, buffers, count, sent, flags, nullptr, 0, overlapped, routine);
}

int WSAAPI WSARecvFrom(SOCKET s, WSABUF* buffers, DWORD count, DWORD* received, DWORD* flags, sockaddr* from,
                       int* from_size, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  const bool has_result = flags != nullptr && (received != nullptr || overlapped != nullptr);
  if (const int error = check_buffers(buffers, count, has_result); error != 0) return fail(error);
  const DWORD input_flags = std::exchange(*flags, 0);
  if (overlapped == nullptr)
    return report_result(receive_buffers(s, {buffers, count}, input_flags, from, from_size, false), received);
  const auto attempt = [=, list = std::vector(buffers, buffers + count)] {
    return receive_buffers(s, list, input_flags, from, from_size, true);
  };
  if ((input_flags & MSG_WAITALL) != 0) log_unsupported("MSG_WAITALL with overlapped I/O");
  return (input_flags & MSG_WAITALL) != 0
             ? fail(WSAEOPNOTSUPP)
             : start_overlapped(s, &SocketState::reads, {attempt, overlapped, routine}, received);
}

int WSAAPI WSARecv(SOCKET s, WSABUF* buffers, DWORD count, DWORD* received, DWORD* flags,
                   OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  return dll::WSARecvFrom(s, buffers, count, received, flags, nullptr, nullptr, overlapped, routine);
}

int WSAAPI WSASendDisconnect(SOCKET s, WSABUF* /*data*/) {
  return BrokerCall(SocketOp::kShutdown, s, {SD_SEND}).run_if_started();
}
int WSAAPI WSARecvDisconnect(SOCKET s, WSABUF* /*data*/) {
  return BrokerCall(SocketOp::kShutdown, s, {SD_RECEIVE}).run_if_started();
}

}  // namespace

IoResult send_buffers(SOCKET s, Buffers buffers, DWORD flags, const sockaddr* to, int to_size,
                      bool never_block) {
  const size_t size = total_size(buffers);
  std::string joined;
  for (const WSABUF& buffer : buffers.size() == 1 ? Buffers() : buffers)
    joined.append(buffer.buf, std::min<size_t>(buffer.len, size - joined.size()));
  const int sent = send_bytes(s, buffers.size() == 1 ? buffers.front().buf : joined.data(),
                              static_cast<int>(size), static_cast<int>(flags), to, to_size, never_block);
  return sent == SOCKET_ERROR ? IoResult{last_error()} : IoResult{0, static_cast<DWORD>(sent)};
}

IoResult receive_buffers(SOCKET s, Buffers buffers, DWORD flags, sockaddr* from, int* from_size,
                         bool never_block) {
  const size_t capacity = total_size(buffers);
  std::string joined(buffers.size() == 1 ? 0 : capacity, 0);
  const int size =
      receive_bytes(s, buffers.size() == 1 ? buffers.front().buf : joined.data(), static_cast<int>(capacity),
                    static_cast<int>(flags), from, from_size, never_block);
  IoResult outcome{size == SOCKET_ERROR ? last_error() : 0, static_cast<DWORD>(std::max(size, 0))};
  if (outcome.error == WSAEMSGSIZE) outcome.size = static_cast<DWORD>(capacity);
  std::string_view rest = std::string_view(joined).substr(0, outcome.size);
  for (const WSABUF& buffer : buffers) rest.remove_prefix(rest.copy(buffer.buf, buffer.len));
  return outcome;
}

ApiHooks transfer_hooks() {
  return {RELAN_HOOK(send),
          RELAN_HOOK(sendto),
          RELAN_HOOK(recv),
          RELAN_HOOK(recvfrom),
          RELAN_HOOK(WSARecvEx),
          RELAN_HOOK(WSASend),
          RELAN_HOOK(WSASendTo),
          RELAN_HOOK(WSARecv),
          RELAN_HOOK(WSARecvFrom),
          RELAN_HOOK(WSASendDisconnect),
          RELAN_HOOK(WSARecvDisconnect)};
}

}  // namespace relan::windows::dll
