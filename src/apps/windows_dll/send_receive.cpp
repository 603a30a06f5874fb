// Hooks for sending and receiving.
#include "apps/windows_dll/send_receive.h"
// Needs the WinSock headers above.
#include <mswsock.h>

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/game_memory.h"

namespace relan::windows::dll {
namespace {

constexpr size_t kMaxSend = 16 * kMiB;
constexpr DWORD kMaxBuffers = 65536;
constexpr int kMaxNameSize = 128;

static_assert(sizeof(WSAMSG) == sizeof(relan_WSAMSG) && sizeof(WSABUF) == sizeof(relan_WSABUF));

// Data too large for the shared-memory mailbox is passed by address, and relan.exe reads the game's memory.
BrokerCall send_call(SOCKET s, const char* data, int size, int flags) {
  const auto place = uint64_t{reinterpret_cast<uintptr_t>(data)};
  const bool fits = size <= kMaxData || data == nullptr;
  BrokerCall call(SocketOp::kSend, s,
                  {flags, fits ? 0 : size, static_cast<uint32_t>(place), static_cast<uint32_t>(place >> 32)});
  return call.data_in(data, fits ? size : 0);
}

// To the broker, a bad address would look like no address, which is no error.
int fail_for_name(SOCKET s) { return is_socket(s) ? fail(WSAEFAULT) : SOCKET_ERROR; }

bool is_bad_name(const sockaddr* name, int size) {
  return name != nullptr && !can_read(name, static_cast<size_t>(std::clamp(size, 0, kMaxNameSize)));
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

size_t total_size(std::span<const WSABUF> buffers) {
  uint64_t total = 0;
  for (const WSABUF& buffer : buffers) total += buffer.len;
  return static_cast<size_t>(std::min<uint64_t>(total, kMaxSend));
}

// Sends the buffers as one. `must_drain` tells whether the data is yet to leave a socket with no send buffer.
IoResult gather_and_send(SOCKET s, const Transfer& transfer, bool never_block, bool& must_drain) {
  const size_t size = total_size(transfer.buffers);
  const bool is_single = transfer.buffers.size() == 1;
  std::string joined;
  for (const WSABUF& buffer : is_single ? std::span<const WSABUF>() : transfer.buffers) {
    const size_t count = std::min<size_t>(buffer.len, size - joined.size());
    if (!can_read(buffer.buf, count)) return {WSAEFAULT};
    joined.append(buffer.buf, count);
  }
  BrokerCall call = send_call(s, is_single ? transfer.buffers.front().buf : joined.data(),
                              static_cast<int>(size), static_cast<int>(transfer.flags));
  const int sent =
      call.name_in(transfer.to.empty() ? nullptr : transfer.to.data(), static_cast<int>(transfer.to.size()))
          .never_block(never_block)
          .run_if_started();
  must_drain = sent > 0 && call.args[0] != 0;
  return sent == SOCKET_ERROR ? IoResult{last_error()} : IoResult{0, static_cast<DWORD>(sent)};
}

// Spreads over the buffers what `receive` puts into one.
IoResult receive_and_scatter(std::span<const WSABUF> buffers, const std::function<int(char*, int)>& receive) {
  const size_t capacity = total_size(buffers);
  const bool is_single = buffers.size() == 1;
  const auto is_bad = [](const WSABUF& buffer) {
    return !can_write(buffer.buf, std::min<size_t>(buffer.len, kMaxSend));
  };
  if (!is_single && std::ranges::any_of(buffers, is_bad)) return {WSAEFAULT};
  std::string joined(is_single ? 0 : capacity, 0);
  const int size = receive(is_single ? buffers.front().buf : joined.data(), static_cast<int>(capacity));
  IoResult outcome{size == SOCKET_ERROR ? last_error() : 0, static_cast<DWORD>(std::max(size, 0))};
  if (outcome.error == WSAEMSGSIZE) outcome.size = static_cast<DWORD>(capacity);
  std::string_view rest = std::string_view(joined).substr(0, outcome.size);
  for (const WSABUF& buffer : buffers) rest.remove_prefix(rest.copy(buffer.buf, buffer.len));
  return outcome;
}

// Checks the arguments that the WSA calls share, and copies the array. Sets the last error on failure.
std::optional<Transfer> make_transfer(SOCKET s, const WSABUF* buffers, DWORD count, DWORD* size,
                                      const OVERLAPPED* overlapped) {
  if (!is_socket(s)) return std::nullopt;
  if (count == 0 || count > kMaxBuffers) return fail(WSAEINVAL, std::nullopt);
  const bool has_result = size != nullptr ? can_write(size) : overlapped != nullptr;
  if (!has_result || !can_read(buffers, count * sizeof *buffers)) return fail(WSAEFAULT, std::nullopt);
  return Transfer{{buffers, buffers + count}};
}

int report_result(IoResult outcome, DWORD* size) {
  if (outcome.error == 0 || outcome.error == WSAEMSGSIZE) *size = outcome.size;
  return fail(outcome.error, outcome.error == 0 ? 0 : SOCKET_ERROR);
}

bool is_datagram_socket(SOCKET s) {
  const std::lock_guard lock(sockets().mutex);
  const SocketState* const socket = find_socket(s);
  if (socket == nullptr) return false;
  return socket->type == SOCK_DGRAM || socket->type == SOCK_RAW || fail(WSAEINVAL, false);
}

IoResult receive_message(SOCKET s, std::span<const WSABUF> buffers, WSAMSG* message, bool never_block) {
  if (!can_write(message) ||
      (message->Control.buf != nullptr && !can_write(message->Control.buf, message->Control.len)))
    return {WSAEFAULT};
  const MutableBytes name = winsock::space_of(message->name, std::min(message->namelen, kMaxNameSize));
  if (!can_write(name.data(), name.size())) return {WSAEFAULT};
  MessageHead head{};
  IoResult outcome = receive_and_scatter(buffers, [&](char* place, int size) {
    int head_size = sizeof head;
    return BrokerCall(SocketOp::kReceiveMessage, s, {message->dwFlags & MSG_PEEK})
        .name_out(&head, &head_size)
        .data_out(place, &size)
        .never_block(never_block)
        .run_if_started();
  });
  if (outcome.error != 0 && outcome.error != WSAEMSGSIZE) return outcome;
  if (message->name != nullptr) {
    if (std::ssize(name) < head.from_size) return {WSAEFAULT};
    std::ranges::copy(winsock::view_of(&head.from, head.from_size), name.begin());
    message->namelen = head.from_size;
  }
  auto portable = std::bit_cast<relan_WSAMSG>(*message);
  outcome.error = winsock::write_control_messages(head.info, outcome.error, portable);
  message->Control.len = portable.Control.len;
  message->dwFlags = portable.dwFlags;
  return outcome;
}

int WSAAPI sendto(SOCKET s, const char* data, int size, int flags, const sockaddr* to, int to_size) {
  if (is_bad_name(to, to_size)) return fail_for_name(s);
  if (!await_queued_sends(s)) return SOCKET_ERROR;
  return send_call(s, data, size, flags).name_in(to, to_size).run_if_started();
}
int WSAAPI send(SOCKET s, const char* data, int size, int flags) {
  return dll::sendto(s, data, size, flags, nullptr, 0);
}

int WSAAPI recvfrom(SOCKET s, char* buffer, int capacity, int flags, sockaddr* from, int* from_size) {
  if (is_bad_name(from, sizeof *from)) return fail_for_name(s);
  return receive_bytes(s, buffer, capacity, flags, from, from_size, /*never_block=*/false);
}
int WSAAPI recv(SOCKET s, char* buffer, int capacity, int flags) {
  return receive_bytes(s, buffer, capacity, flags, nullptr, nullptr, /*never_block=*/false);
}

int WINAPI WSARecvEx(SOCKET s, char* buffer, int capacity, int* flags) {
  if (!can_write(flags)) return fail(WSAEFAULT);
  const int size = dll::recv(s, buffer, capacity, *flags);
  const bool partial = size == SOCKET_ERROR && last_error() == WSAEMSGSIZE;
  *flags = partial ? MSG_PARTIAL : 0;
  return partial ? capacity : size;
}

int WSAAPI WSASendTo(SOCKET s, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags, const sockaddr* to,
                     int to_size, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  auto transfer = make_transfer(s, buffers, count, sent, overlapped);
  if (!transfer) return SOCKET_ERROR;
  if (is_bad_name(to, to_size)) return fail(WSAEFAULT);
  transfer->flags = flags;
  transfer->to = text_of(winsock::view_of(to, std::min(to_size, kMaxNameSize)));
  if (overlapped == nullptr) return report_result(send_buffers(s, *transfer, /*never_block=*/false), sent);
  return start_overlapped(
      s, overlapped_send(std::move(*transfer), overlapped, routine_of(routine, overlapped)), sent);
}

int WSAAPI WSASend(SOCKET s, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags, OVERLAPPED* overlapped,
                   LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  return dll::WSASendTo(s, buffers, count, sent, flags, nullptr, 0, overlapped, routine);
}

int WSAAPI WSARecvFrom(SOCKET s, WSABUF* buffers, DWORD count, DWORD* received, DWORD* flags, sockaddr* from,
                       int* from_size, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  auto transfer = make_transfer(s, buffers, count, received, overlapped);
  if (!transfer) return SOCKET_ERROR;
  if (!can_write(flags) || is_bad_name(from, sizeof *from)) return fail(WSAEFAULT);
  transfer->flags = std::exchange(*flags, 0);
  transfer->from = from;
  transfer->from_size = from_size;
  if (overlapped == nullptr)
    return report_result(receive_buffers(s, *transfer, /*never_block=*/false), received);
  if ((transfer->flags & MSG_WAITALL) != 0) {
    log_unsupported("MSG_WAITALL with overlapped I/O");
    return fail(WSAEOPNOTSUPP);
  }
  return start_overlapped(
      s, overlapped_receive(std::move(*transfer), overlapped, routine_of(routine, overlapped)), received);
}

int WSAAPI WSARecv(SOCKET s, WSABUF* buffers, DWORD count, DWORD* received, DWORD* flags,
                   OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  return dll::WSARecvFrom(s, buffers, count, received, flags, nullptr, nullptr, overlapped, routine);
}

int WSAAPI WSASendDisconnect(SOCKET s, WSABUF* /*data*/) {
  return defer_shutdown(s, SD_SEND) ? 0 : BrokerCall(SocketOp::kShutdown, s, {SD_SEND}).run_if_started();
}
int WSAAPI WSARecvDisconnect(SOCKET s, WSABUF* /*data*/) {
  return BrokerCall(SocketOp::kShutdown, s, {SD_RECEIVE}).run_if_started();
}

}  // namespace

IoResult send_buffers(SOCKET s, const Transfer& transfer, bool never_block) {
  if (!never_block && !await_queued_sends(s)) return {last_error()};
  bool must_drain = false;
  return gather_and_send(s, transfer, never_block, must_drain);
}

IoResult receive_buffers(SOCKET s, const Transfer& transfer, bool never_block) {
  return receive_and_scatter(transfer.buffers, [&](char* place, int size) {
    return receive_bytes(s, place, size, static_cast<int>(transfer.flags), transfer.from, transfer.from_size,
                         never_block);
  });
}

// With an SO_SNDBUF of zero, the call completes only when its data has left the socket.
OverlappedOp overlapped_send(Transfer transfer, OVERLAPPED* overlapped, OverlappedOp::Routine routine) {
  auto attempt = [own = std::move(transfer), sent = IoResult(), must_drain = false](
                     SOCKET s, OverlappedOp& /*self*/) mutable -> IoResult {
    if (!must_drain) sent = gather_and_send(s, own, /*never_block=*/true, must_drain);
    const bool waits = must_drain && (BrokerCall(SocketOp::kConditions, s).run() & kWritable) == 0;
    return waits ? IoResult{WSAEWOULDBLOCK} : sent;
  };
  return {std::move(attempt), kWritable, overlapped, std::move(routine)};
}

OverlappedOp overlapped_receive(Transfer transfer, OVERLAPPED* overlapped, OverlappedOp::Routine routine) {
  const int32_t condition = (transfer.flags & MSG_OOB) != 0 ? kUrgent : kReadable;
  auto attempt = [own = std::move(transfer)](SOCKET s, OverlappedOp& self) mutable {
    if (self.has_waited) own.flags |= kResumed;
    return receive_buffers(s, own, /*never_block=*/true);
  };
  return {std::move(attempt), condition, overlapped, std::move(routine)};
}

// Control messages choose the adapter and the source address, of which a room has only one.
int WSAAPI WSASendMsg(SOCKET s, WSAMSG* message, DWORD flags, DWORD* sent, OVERLAPPED* overlapped,
                      LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (!is_datagram_socket(s)) return SOCKET_ERROR;
  if (!can_read(message)) return fail(WSAEFAULT);
  return dll::WSASendTo(s, message->lpBuffers, message->dwBufferCount, sent, flags, message->name,
                        message->namelen, overlapped, routine);
}

int WSAAPI WSARecvMsg(SOCKET s, WSAMSG* message, DWORD* received, OVERLAPPED* overlapped,
                      LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (!is_datagram_socket(s)) return SOCKET_ERROR;
  if (!can_write(message)) return fail(WSAEFAULT);
  const auto transfer = make_transfer(s, message->lpBuffers, message->dwBufferCount, received, overlapped);
  if (!transfer) return SOCKET_ERROR;
  if (overlapped == nullptr)
    return report_result(receive_message(s, transfer->buffers, message, /*never_block=*/false), received);
  const auto attempt = [buffers = transfer->buffers, message](SOCKET own, OverlappedOp& /*self*/) {
    return receive_message(own, buffers, message, /*never_block=*/true);
  };
  return start_overlapped(s, {attempt, kReadable, overlapped, routine_of(routine, overlapped)}, received);
}

ApiHooks transfer_hooks() {
  return {RELAN_HOOK(send),
          RELAN_HOOK(sendto),
          RELAN_HOOK(recv),
          RELAN_HOOK(recvfrom),
          RELAN_HOOK(WSARecvEx),
          RELAN_HOOK(WSASend),
          RELAN_HOOK(WSASendTo),
          RELAN_HOOK(WSASendMsg),
          RELAN_HOOK(WSARecv),
          RELAN_HOOK(WSARecvFrom),
          RELAN_HOOK(WSASendDisconnect),
          RELAN_HOOK(WSARecvDisconnect)};
}

}  // namespace relan::windows::dll
