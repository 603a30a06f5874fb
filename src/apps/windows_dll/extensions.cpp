#include "apps/windows_dll/extensions.h"

#include "apps/windows_dll/send_receive.h"
// Needs the WinSock headers above.
#include <mswsock.h>

#include "apps/windows_dll/game_memory.h"
#include "apps/windows_dll/stub.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kFileChunk = 64 * kKiB;
// Windows needs this much of an address area of AcceptEx() besides the address. Microsoft documents 16.
constexpr int kAreaOverhead = 10;

using Attempt = decltype(OverlappedOp::attempt);

// Marks the OVERLAPPED as pending, which Windows does before any check. Sets the last error on failure.
bool prepare_extension(SOCKET s, OVERLAPPED* overlapped) {
  const bool is_valid = can_write(overlapped);
  if (is_valid) overlapped->Internal = STATUS_PENDING;
  return is_socket(s) && (is_valid || fail(overlapped == nullptr ? WSA_INVALID_PARAMETER : WSAEFAULT, false));
}

BOOL start_extension(SOCKET s, OverlappedOp operation, DWORD* size) {
  operation.always_pends = true;
  return start_overlapped(s, operation, size) == 0 ? TRUE : FALSE;
}

bool has_name(SocketOp which, SOCKET s) {
  SOCKADDR_STORAGE name{};
  int size = sizeof name;
  return BrokerCall(which, s).name_out(&name, &size).run() == 0;
}

bool is_listening(SOCKET s) {
  int value = 0;
  int size = sizeof value;
  BrokerCall(SocketOp::kGetOption, s, {SOL_SOCKET, SO_ACCEPTCONN}).data_out(&value, &size).run();
  return value != 0;
}

// AcceptEx()'s buffer: the data, and then two areas, each with an address's size and the address.
struct AcceptBuffer {
  [[nodiscard]] MutableBytes area(size_t which) const {
    return winsock::space_of(bytes + capacity + (which == 0 ? 0 : sizes[0]), sizes.at(which));
  }

  char* bytes;
  DWORD capacity;
  std::array<DWORD, 2> sizes;  // for the local and the remote address. The first may be zero
};

// Takes a connection, but only if its addresses fit. The wait for data is a further step on the acceptor.
IoResult attempt_accept(SOCKET listener, OverlappedOp& self, const AcceptBuffer& buffer) {
  std::array<SOCKADDR_STORAGE, 2> names{};
  int size = sizeof names[0];
  int local_size = size;
  if (BrokerCall(SocketOp::kNextConnection, listener)
          .name_out(&names[1], &size)
          .data_out(names.data(), &local_size)
          .never_block()
          .run() != 0)
    return {last_error()};
  for (size_t i = 0; i < names.size(); ++i) {
    const MutableBytes area = buffer.area(i);
    if (area.empty()) continue;
    if (std::ssize(area) < size + kAreaOverhead || !can_write(area.data(), area.size())) return {WSAEFAULT};
    winsock::store(size, area);
    std::memcpy(&area[sizeof size], &names.at(i), static_cast<size_t>(size));
  }
  const auto acceptor = static_cast<int64_t>(*self.acceptor->handles.begin());
  if (BrokerCall(SocketOp::kAcceptInto, listener, {acceptor}).run() != 0) return {last_error()};
  if (buffer.capacity == 0) return {};
  OverlappedOp rest = self;
  rest.attempt = overlapped_receive({{{buffer.capacity, buffer.bytes}}}, nullptr, {}).attempt;
  continue_on(*self.acceptor, std::move(rest));
  return {kContinuesElsewhere};
}

BOOL WINAPI AcceptEx(SOCKET listener, SOCKET s, void* output, DWORD capacity, DWORD local_size,
                     DWORD remote_size, DWORD* received, OVERLAPPED* overlapped) {
  const std::lock_guard lock(sockets().mutex);
  if (!prepare_extension(listener, overlapped) || !is_socket(s)) return FALSE;
  if (!is_listening(listener)) return fail(WSAEINVAL, FALSE);
  if (output == nullptr || remote_size == 0) return fail(WSAEFAULT, FALSE);
  SocketState* const acceptor = find_socket(s);
  const SocketState& owner = *find_socket(listener);
  if (acceptor->is_acceptor || acceptor->family != owner.family || acceptor->type != owner.type ||
      has_name(SocketOp::kLocalName, s))
    return fail(WSAEINVAL, FALSE);
  const AcceptBuffer buffer{static_cast<char*>(output), capacity, {local_size, remote_size}};
  const auto attempt = [buffer](SOCKET own, OverlappedOp& self) { return attempt_accept(own, self, buffer); };
  return start_extension(listener, {.attempt = attempt, .overlapped = overlapped, .acceptor = acceptor},
                         received);
}

void WINAPI GetAcceptExSockaddrs(void* output, DWORD capacity, DWORD local_size, DWORD remote_size,
                                 sockaddr** local, int* local_length, sockaddr** remote, int* remote_length) {
  const AcceptBuffer buffer{static_cast<char*>(output), capacity, {local_size, remote_size}};
  const auto read_area = [](MutableBytes area, sockaddr** address, int* size) {
    if (area.size() <= sizeof *size || !can_read(area.data(), area.size())) return;
    if (can_write(address)) *address = reinterpret_cast<sockaddr*>(&area[sizeof *size]);
    if (can_write(size)) std::memcpy(size, area.data(), sizeof *size);
  };
  read_area(buffer.area(0), local, local_length);
  read_area(buffer.area(1), remote, remote_length);
}

void set_needs_context(SOCKET s, bool needs) {
  const std::lock_guard lock(sockets().mutex);
  if (SocketState* const socket = find_socket(s)) socket->needs_context = needs;
}

// ConnectEx(). Unlike other overlapped calls, this one copies its data.
BOOL WINAPI connect_ex(SOCKET s, const sockaddr* name, int size, void* data, DWORD data_size, DWORD* sent,
                       OVERLAPPED* overlapped) {
  if (!prepare_extension(s, overlapped)) return FALSE;
  if (!has_name(SocketOp::kLocalName, s)) return fail(WSAEINVAL, FALSE);
  if (data != nullptr && !can_read(data, data_size)) return fail(WSAEFAULT, FALSE);
  if (BrokerCall(SocketOp::kConnect, s).name_in(name, size).never_block().run() == 0 ||
      last_error() == WSAEALREADY)
    return fail(WSAEINVAL, FALSE);
  if (last_error() != WSAEWOULDBLOCK) return FALSE;
  set_needs_context(s, true);
  auto attempt = [copy = std::string(text_of(winsock::view_of(data, data_size)))](
                     SOCKET own, OverlappedOp& self) mutable -> IoResult {
    if (BrokerCall(SocketOp::kConnectResult, own).run() != 0) {
      self.owner->needs_context = last_error() == WSAEWOULDBLOCK;
      return {last_error()};
    }
    if (copy.empty()) return {};
    return send_buffers(own, {{{static_cast<ULONG>(copy.size()), copy.data()}}}, /*never_block=*/true);
  };
  return start_extension(s, {std::move(attempt), kWritable, overlapped}, sent);
}

// Implements TF_DISCONNECT and TF_REUSE_SOCKET.
IoResult disconnect(SOCKET s, SocketState& socket, DWORD flags) {
  const bool reuses = (flags & TF_REUSE_SOCKET) != 0;
  if (reuses) {
    socket.needs_context = false;
    abort_receives(socket);  // they would take the next connection's data
  }
  return {BrokerCall(reuses ? SocketOp::kDisconnect : SocketOp::kShutdown, s, {SD_SEND}).run() == 0
              ? 0
              : last_error()};
}

// For the extensions that need a connection, and that block if they have no OVERLAPPED.
BOOL run_on_connection(SOCKET s, const Attempt& attempt, OVERLAPPED* overlapped) {
  if (!is_socket(s)) return FALSE;
  if (!has_name(SocketOp::kPeerName, s)) return fail(WSAENOTCONN, FALSE);
  return start_extension(s, {attempt, kWritable, overlapped}, nullptr);
}

BOOL WINAPI disconnect_ex(SOCKET s, OVERLAPPED* overlapped, DWORD flags, DWORD /*reserved*/) {
  return run_on_connection(
      s, [flags](SOCKET own, OverlappedOp& self) { return disconnect(own, *self.owner, flags); }, overlapped);
}

// The attempt of TransmitFile().
struct FileSender {
  IoResult operator()(SOCKET s, OverlappedOp& self) {
    while (!chunk.empty() || next_chunk()) {
      const IoResult sent =
          send_buffers(s, {{{static_cast<ULONG>(chunk.size()), chunk.data()}}}, /*never_block=*/true);
      if (sent.error != 0) return sent;
      total += sent.size;
      chunk.erase(0, sent.size);
    }
    if (error == 0 && (flags & (TF_DISCONNECT | TF_REUSE_SOCKET)) != 0)
      error = disconnect(s, *self.owner, flags).error;
    return {error, total};
  }

  // Reads the next part of the file, or else takes the tail. Returns false at the end.
  bool next_chunk() {
    const os::Handle done(CreateEventW(nullptr, TRUE, FALSE, nullptr));
    OVERLAPPED read = private_overlapped(done.get());
    read.Offset = static_cast<DWORD>(offset);
    read.OffsetHigh = static_cast<DWORD>(offset >> 32);
    DWORD count = 0;
    chunk.resize(std::min(left, kFileChunk));
    const bool has_read =
        chunk.empty() ||
        ((ReadFile(file, chunk.data(), static_cast<DWORD>(chunk.size()), nullptr, &read) != 0 ||
          last_error() == ERROR_IO_PENDING) &&
         GetOverlappedResult(file, &read, &count, TRUE) != 0);
    if (!has_read && last_error() != ERROR_HANDLE_EOF) error = WSAEINVAL;
    chunk.resize(count);
    offset += count;
    left = count == 0 ? 0 : left - count;
    if (chunk.empty()) chunk.swap(tail);
    return error == 0 && !chunk.empty();
  }

  HANDLE file;
  uint64_t offset;
  DWORD left;  // of the file, at most
  DWORD flags;
  std::string chunk;  // not yet sent; at first the head
  std::string tail;
  DWORD total = 0;
  int error = 0;
};

BOOL WINAPI TransmitFile(SOCKET s, HANDLE file, DWORD size, DWORD /*piece*/, OVERLAPPED* overlapped,
                         TRANSMIT_FILE_BUFFERS* buffers, DWORD flags) {
  if ((buffers != nullptr && !can_read(buffers)) || (overlapped != nullptr && !can_write(overlapped)))
    return fail(WSAEFAULT, FALSE);
  const TRANSMIT_FILE_BUFFERS ends = buffers != nullptr ? *buffers : TRANSMIT_FILE_BUFFERS();
  const ByteView head = winsock::view_of(ends.Head, ends.HeadLength);
  const ByteView tail = winsock::view_of(ends.Tail, ends.TailLength);
  if (!can_read(head.data(), head.size()) || !can_read(tail.data(), tail.size()))
    return fail(WSAEFAULT, FALSE);
  LARGE_INTEGER position{};
  if (overlapped != nullptr) position.QuadPart = int64_t{overlapped->OffsetHigh} << 32 | overlapped->Offset;
  if (overlapped == nullptr && file != nullptr) SetFilePointerEx(file, {}, &position, FILE_CURRENT);
  const DWORD most = size == 0 ? INT32_MAX - 1 : size;
  return run_on_connection(
      s,
      FileSender{file, static_cast<uint64_t>(position.QuadPart), file == nullptr ? 0 : most, flags,
                 std::string(text_of(head)), std::string(text_of(tail))},
      overlapped);
}

BOOL WSAAPI WSAGetOverlappedResult(SOCKET s, OVERLAPPED* overlapped, DWORD* size, BOOL wait, DWORD* flags) {
  if (!is_known_socket(s)) return fail(WSAENOTSOCK, FALSE);
  // can_write() writes a byte back, which could undo the result that the retry thread is storing.
  if (!can_read(overlapped) || !can_write(size)) return fail(WSAEFAULT, FALSE);
  GetOverlappedResult(os::handle_from(s), overlapped, size, wait);
  const auto status = static_cast<ULONG>(overlapped->Internal);
  if (status != 0) return fail(status == STATUS_PENDING ? WSA_IO_INCOMPLETE : error_for(status), FALSE);
  if (!can_write(flags)) return fail(WSAEFAULT, FALSE);
  *flags = 0;
  return TRUE;
}

}  // namespace

void* find_extension(const GUID& id) {
  struct Extension {
    GUID id;
    ApiHook hook;
  };
  const auto known = std::to_array<Extension>(
      {{WSAID_ACCEPTEX, RELAN_HOOK(AcceptEx)},
       {WSAID_GETACCEPTEXSOCKADDRS, RELAN_HOOK(GetAcceptExSockaddrs)},
       {WSAID_TRANSMITFILE, RELAN_HOOK(TransmitFile)},
       {WSAID_WSASENDMSG, RELAN_HOOK(WSASendMsg)},
       {WSAID_WSARECVMSG, make_hook<std::remove_pointer_t<LPFN_WSARECVMSG>>("", WSARecvMsg)},
       {WSAID_CONNECTEX, make_hook<std::remove_pointer_t<LPFN_CONNECTEX>>("", connect_ex)},
       {WSAID_DISCONNECTEX, make_hook<std::remove_pointer_t<LPFN_DISCONNECTEX>>("", disconnect_ex)}});
  for (const auto& [guid, hook] : known) {
    if (guid == id) return hook.function;
  }
  return nullptr;
}

ApiHooks extension_hooks() {
  return {RELAN_HOOK(AcceptEx), RELAN_HOOK(GetAcceptExSockaddrs), RELAN_HOOK(TransmitFile),
          RELAN_HOOK(WSAGetOverlappedResult), RELAN_STUB(WSAJoinLeaf, -1, WSAEOPNOTSUPP)};
}

}  // namespace relan::windows::dll
