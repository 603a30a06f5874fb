// Sending and receiving.
#include "apps/windows_dll/sockets.h"
// It needs that first.
#include <mswsock.h>

#include "apps/windows_dll/exports.h"

namespace relan::windows::dll {
namespace {

using Buffers = std::span<const WSABUF>;

constexpr size_t kMaxSend = 16 * kMiB;

// What does not fit a mailbox is read from our memory.
int send_bytes(SOCKET s, const char* data, int size, int flags, const sockaddr* to, int to_size,
               bool never_block) {
  const auto place = uint64_t{reinterpret_cast<uintptr_t>(data)};
  const bool fits = size <= kMaxData || data == nullptr;
  return Call(Op::kSend, s,
              {flags, fits ? 0 : size, static_cast<uint32_t>(place), static_cast<uint32_t>(place >> 32)})
      .name_in(to, to_size)
      .data_in(data, fits ? size : 0)
      .never_block(never_block)
      .run_started();
}

int receive_bytes(SOCKET s, char* buffer, int capacity, int flags, sockaddr* from, int* from_size,
                  bool never_block) {
  // A stream leaves the address as it is.
  const auto once = [&](char* place, int size) {
    return Call(Op::kReceive, s, {flags})
        .name_in_out(from, from_size)
        .data_out(place, &size)
        .never_block(never_block)
        .run_started();
  };
  int total = once(buffer, capacity);
  while ((flags & MSG_WAITALL) != 0 && total > 0 && total < capacity && total % kMaxData == 0) {
    const int more = once(buffer + total, capacity - total);
    if (more <= 0) break;
    total += more;
  }
  return total;
}

size_t size_of(Buffers buffers) {
  uint64_t total = 0;
  for (const WSABUF& buffer : buffers) total += buffer.len;
  return static_cast<size_t>(std::min<uint64_t>(total, kMaxSend));
}

int check(const WSABUF* buffers, DWORD count, bool has_result) {
  if (buffers == nullptr || !has_result) return WSAEFAULT;
  if (count == 0) return WSAEINVAL;
  return std::ranges::any_of(Buffers(buffers, count),
                             [](const WSABUF& one) { return one.buf == nullptr && one.len > 0; })
             ? WSAEFAULT
             : 0;
}

int conclude(Outcome outcome, DWORD* size) {
  if (outcome.error == 0 || outcome.error == WSAEMSGSIZE) *size = outcome.size;
  return outcome.error == 0 ? 0 : fail(outcome.error);
}

int WSAAPI sendto(SOCKET s, const char* data, int size, int flags, const sockaddr* to, int to_size) {
  return send_bytes(s, data, size, flags, to, to_size, false);
}
int WSAAPI send(SOCKET s, const char* data, int size, int flags) {
  return send_bytes(s, data, size, flags, nullptr, 0, false);
}

int WSAAPI recvfrom(SOCKET s, char* buffer, int capacity, int flags, sockaddr* from, int* from_size) {
  return receive_bytes(s, buffer, capacity, flags, from, from_size, false);
}
int WSAAPI recv(SOCKET s, char* buffer, int capacity, int flags) {
  return receive_bytes(s, buffer, capacity, flags, nullptr, nullptr, false);
}

int WINAPI WSARecvEx(SOCKET s, char* buffer, int capacity, int* flags) {
  const int size = dll::recv(s, buffer, capacity, *flags);
  const bool partial = size == SOCKET_ERROR && last_error() == WSAEMSGSIZE;
  *flags = partial ? MSG_PARTIAL : 0;
  return partial ? capacity : size;
}

// The list of buffers and the address may be gone when an overlapped call returns. The bytes may not.
int WSAAPI WSASendTo(SOCKET s, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags, const sockaddr* to,
                     int to_size, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (const int error = check(buffers, count, sent != nullptr || overlapped != nullptr); error != 0)
    return fail(error);
  if (overlapped == nullptr)
    return conclude(send_buffers(s, {buffers, count}, flags, to, to_size, false), sent);
  const auto* name = reinterpret_cast<const char*>(to);
  const auto attempt = [=, list = std::vector(buffers, buffers + count),
                        address =
                            std::string(name, name + (to == nullptr ? 0 : std::clamp(to_size, 0, 128)))] {
    return send_buffers(s, list, flags,
                        to == nullptr ? nullptr : reinterpret_cast<const sockaddr*>(address.data()), to_size,
                        true);
  };
  return start_overlapped(s, &Socket::writes, {attempt, overlapped, routine}, sent);
}

int WSAAPI WSASend(SOCKET s, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags, OVERLAPPED* overlapped,
                   LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  return dll::WSASendTo(s, buffers, count, sent, flags, nullptr, 0, overlapped, routine);
}

int WSAAPI WSARecvFrom(SOCKET s, WSABUF* buffers, DWORD count, DWORD* received, DWORD* flags, sockaddr* from,
                       int* from_size, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (const int error =
          check(buffers, count, flags != nullptr && (received != nullptr || overlapped != nullptr));
      error != 0)
    return fail(error);
  const DWORD given = std::exchange(*flags, 0);
  if (overlapped == nullptr)
    return conclude(receive_buffers(s, {buffers, count}, given, from, from_size, false), received);
  const auto attempt = [=, list = std::vector(buffers, buffers + count)] {
    return receive_buffers(s, list, given, from, from_size, true);
  };
  if ((given & MSG_WAITALL) != 0) note_lack("MSG_WAITALL with overlapped I/O");
  return (given & MSG_WAITALL) != 0
             ? fail(WSAEOPNOTSUPP)
             : start_overlapped(s, &Socket::reads, {attempt, overlapped, routine}, received);
}

int WSAAPI WSARecv(SOCKET s, WSABUF* buffers, DWORD count, DWORD* received, DWORD* flags,
                   OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  return dll::WSARecvFrom(s, buffers, count, received, flags, nullptr, nullptr, overlapped, routine);
}

int WSAAPI WSASendDisconnect(SOCKET s, WSABUF* /*data*/) {
  return Call(Op::kShutdown, s, {SD_SEND}).run_started();
}
int WSAAPI WSARecvDisconnect(SOCKET s, WSABUF* /*data*/) {
  return Call(Op::kShutdown, s, {SD_RECEIVE}).run_started();
}

}  // namespace

Outcome send_buffers(SOCKET s, Buffers buffers, DWORD flags, const sockaddr* to, int to_size,
                     bool never_block) {
  const size_t size = size_of(buffers);
  std::string joined;
  for (const WSABUF& buffer : buffers.size() == 1 ? Buffers() : buffers)
    joined.append(buffer.buf, std::min<size_t>(buffer.len, size - joined.size()));
  const int sent = send_bytes(s, buffers.size() == 1 ? buffers.front().buf : joined.data(),
                              static_cast<int>(size), static_cast<int>(flags), to, to_size, never_block);
  return sent == SOCKET_ERROR ? Outcome{last_error()} : Outcome{0, static_cast<DWORD>(sent)};
}

Outcome receive_buffers(SOCKET s, Buffers buffers, DWORD flags, sockaddr* from, int* from_size,
                        bool never_block) {
  const size_t capacity = size_of(buffers);
  std::string joined(buffers.size() == 1 ? 0 : capacity, 0);
  const int size =
      receive_bytes(s, buffers.size() == 1 ? buffers.front().buf : joined.data(), static_cast<int>(capacity),
                    static_cast<int>(flags), from, from_size, never_block);
  Outcome outcome{size == SOCKET_ERROR ? last_error() : 0, static_cast<DWORD>(std::max(size, 0))};
  if (outcome.error == WSAEMSGSIZE) outcome.size = static_cast<DWORD>(capacity);
  std::string_view rest = std::string_view(joined).substr(0, outcome.size);
  for (const WSABUF& buffer : buffers) rest.remove_prefix(rest.copy(buffer.buf, buffer.len));
  return outcome;
}

Exports transfer_exports() {
  static const std::array kList{RELAN_OURS(send),
                                RELAN_OURS(sendto),
                                RELAN_OURS(recv),
                                RELAN_OURS(recvfrom),
                                RELAN_OURS(WSARecvEx),
                                RELAN_OURS(WSASend),
                                RELAN_OURS(WSASendTo),
                                RELAN_OURS(WSARecv),
                                RELAN_OURS(WSARecvFrom),
                                RELAN_OURS(WSASendDisconnect),
                                RELAN_OURS(WSARecvDisconnect)};
  return kList;
}

}  // namespace relan::windows::dll
