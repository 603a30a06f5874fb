// Hooks that let a socket be used as a file handle. A socket's handle is an event, which the file calls
// refuse with ERROR_INVALID_HANDLE. So each hook calls Windows first, and files take no lock of ours.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/game_memory.h"
#include "apps/windows_dll/send_receive.h"

namespace relan::windows::dll {
namespace {

SOCKET socket_from(HANDLE handle) { return reinterpret_cast<SOCKET>(handle); }

// Call after a file call has failed. Keeps the last error.
bool was_socket(HANDLE handle) {
  if (last_error() != ERROR_INVALID_HANDLE || sockets().startups == 0) return false;
  if (is_known_socket(socket_from(handle))) return true;
  // Only an event can be a socket that another process has duplicated into this one.
  static auto* const query = os::native_call<LONG NTAPI(HANDLE, int, void*, ULONG, ULONG*)>("NtQueryEvent");
  std::array<LONG, 2> state{};
  const bool found =
      query(handle, 0, state.data(), sizeof state, nullptr) == 0 && is_socket(socket_from(handle));
  return fail(ERROR_INVALID_HANDLE, found);
}

// Runs `action` on the socket's state, and returns its result.
template <typename Result, typename Action>
Result with_socket(HANDLE handle, Result failed, const Action& action) {
  const std::lock_guard lock(sockets().mutex);
  SocketState* const socket = find_socket(socket_from(handle));
  return socket != nullptr ? action(*socket) : fail(ERROR_INVALID_HANDLE, failed);
}

enum class Direction : uint8_t { kRead, kWrite };

BOOL transfer_as_file(Direction direction, HANDLE handle, const void* data, DWORD size, DWORD* count,
                      OVERLAPPED* overlapped, OverlappedOp::Routine routine = {}) {
  const SOCKET s = socket_from(handle);
  Transfer transfer{
      {{size, static_cast<char*>(const_cast<void*>(data))}}};  // NOLINT(*-const-cast): as in WSABUF
  const bool reads = direction == Direction::kRead;
  IoResult outcome;
  if (overlapped == nullptr) {
    outcome = (reads ? receive_buffers : send_buffers)(s, transfer, /*never_block=*/false);
  } else {
    const auto make = reads ? overlapped_receive : overlapped_send;
    start_overlapped(s, make(std::move(transfer), overlapped, std::move(routine)), &outcome.size);
    outcome.error = last_error();
  }
  if (can_write(count)) *count = outcome.size;
  return outcome.error == 0 ? TRUE : fail(static_cast<int>(file_error_for(outcome.error)), FALSE);
}

BOOL transfer_with_routine(Direction direction, HANDLE handle, const void* data, DWORD size,
                           OVERLAPPED* overlapped, LPOVERLAPPED_COMPLETION_ROUTINE routine) {
  const auto notify = [=](IoResult outcome) {
    routine(file_error_for(outcome.error), outcome.size, overlapped);
  };
  if (overlapped == nullptr || routine == nullptr) return fail(ERROR_INVALID_PARAMETER, FALSE);
  const BOOL is_done = transfer_as_file(direction, handle, data, size, nullptr, overlapped, notify);
  return is_done != 0 || last_error() == ERROR_IO_PENDING ? fail(0, TRUE) : FALSE;
}

BOOL WINAPI read_file(HANDLE file, void* buffer, DWORD size, DWORD* count, OVERLAPPED* overlapped) {
  if (ReadFile(file, buffer, size, count, overlapped) != 0) return TRUE;
  return was_socket(file) ? transfer_as_file(Direction::kRead, file, buffer, size, count, overlapped) : FALSE;
}

BOOL WINAPI write_file(HANDLE file, const void* data, DWORD size, DWORD* count, OVERLAPPED* overlapped) {
  if (WriteFile(file, data, size, count, overlapped) != 0) return TRUE;
  return was_socket(file) ? transfer_as_file(Direction::kWrite, file, data, size, count, overlapped) : FALSE;
}

BOOL WINAPI read_file_ex(HANDLE file, void* buffer, DWORD size, OVERLAPPED* overlapped,
                         LPOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (ReadFileEx(file, buffer, size, overlapped, routine) != 0) return TRUE;
  return was_socket(file) ? transfer_with_routine(Direction::kRead, file, buffer, size, overlapped, routine)
                          : FALSE;
}

BOOL WINAPI write_file_ex(HANDLE file, const void* data, DWORD size, OVERLAPPED* overlapped,
                          LPOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (WriteFileEx(file, data, size, overlapped, routine) != 0) return TRUE;
  return was_socket(file) ? transfer_with_routine(Direction::kWrite, file, data, size, overlapped, routine)
                          : FALSE;
}

DWORD WINAPI get_file_type(HANDLE file) {
  const DWORD type = GetFileType(file);
  return type == FILE_TYPE_UNKNOWN && was_socket(file) ? fail<DWORD>(0, FILE_TYPE_PIPE) : type;
}

// The calls below accept an event, or have effects even when they fail, so their hooks look first.

BOOL WINAPI close_handle(HANDLE handle) {
  if (!is_known_socket(socket_from(handle))) return CloseHandle(handle);
  return close_socket(socket_from(handle)) == 0 ? TRUE : FALSE;
}

// GetProcessId() needs a right that a handle for DuplicateHandle() may lack.
DWORD process_id_of(HANDLE process) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), process, GetCurrentProcess(), &copy, PROCESS_QUERY_LIMITED_INFORMATION,
                  FALSE, 0);
  const os::Handle owned(copy);
  return GetProcessId(owned ? copy : process);
}

// A copy in a process outside the room is only an event.
BOOL WINAPI duplicate_handle(HANDLE source_process, HANDLE source, HANDLE target_process, HANDLE* target,
                             DWORD access, BOOL inherit, DWORD options) {
  const SOCKET s = socket_from(source);
  if (!is_known_socket(s) || process_id_of(source_process) != GetCurrentProcessId())
    return DuplicateHandle(source_process, source, target_process, target, access, inherit, options);
  HANDLE copy = nullptr;
  const BOOL result =
      DuplicateHandle(source_process, source, target_process, &copy, 0, inherit, DUPLICATE_SAME_ACCESS);
  if (result != 0) {
    const DWORD target_id = process_id_of(target_process);
    if (BrokerCall(SocketOp::kShare, s, {target_id, os::number_of(copy)}).run() != 0) {
      log_unsupported("a socket in a program outside the room");
    } else if (target_id == GetCurrentProcessId()) {
      is_socket(socket_from(copy));  // takes the copy into the table
    }
    if (can_write(target)) *target = copy;
  }
  if ((options & DUPLICATE_CLOSE_SOURCE) != 0) close_socket(s);
  return result;
}

HANDLE WINAPI CreateIoCompletionPort(HANDLE file, HANDLE port, ULONG_PTR key, DWORD threads) {
  if (!is_known_socket(socket_from(file))) return ::CreateIoCompletionPort(file, port, key, threads);
  return with_socket<HANDLE>(file, nullptr, [&](SocketState& socket) -> HANDLE {
    if (socket.port != nullptr || socket.pool_routine != nullptr)
      return fail(ERROR_INVALID_PARAMETER, nullptr);
    socket.port =
        port != nullptr ? port : ::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, threads);
    socket.key = key;
    return socket.port;
  });
}

BOOL WINAPI BindIoCompletionCallback(HANDLE file, LPOVERLAPPED_COMPLETION_ROUTINE routine, ULONG flags) {
  if (!is_known_socket(socket_from(file))) return ::BindIoCompletionCallback(file, routine, flags);
  return with_socket(file, FALSE, [&](SocketState& socket) {
    if (socket.port != nullptr || socket.pool_routine != nullptr) return fail(ERROR_INVALID_PARAMETER, FALSE);
    socket.pool_routine = routine;
    return TRUE;
  });
}

TP_IO* WINAPI CreateThreadpoolIo(HANDLE file, PTP_WIN32_IO_CALLBACK callback, void* context,
                                 TP_CALLBACK_ENVIRON* environment) {
  if (!is_known_socket(socket_from(file))) return ::CreateThreadpoolIo(file, callback, context, environment);
  log_unsupported("CreateThreadpoolIo on a socket");
  return fail(ERROR_NOT_SUPPORTED, nullptr);
}

BOOL WINAPI SetFileCompletionNotificationModes(HANDLE file, UCHAR modes) {
  if (!is_known_socket(socket_from(file))) return ::SetFileCompletionNotificationModes(file, modes);
  return with_socket(file, FALSE, [&](SocketState& socket) {
    socket.skips_port_on_success |= (modes & FILE_SKIP_COMPLETION_PORT_ON_SUCCESS) != 0;
    return TRUE;
  });
}

BOOL WINAPI CancelIoEx(HANDLE file, OVERLAPPED* overlapped) {
  if (!is_known_socket(socket_from(file))) return ::CancelIoEx(file, overlapped);
  return with_socket(file, FALSE, [&](SocketState& socket) {
    const auto is_chosen = [&](const OverlappedOp& op) {
      return overlapped == nullptr || op.overlapped == overlapped;
    };
    return cancel_overlapped(socket, is_chosen) > 0 ? TRUE : fail(ERROR_NOT_FOUND, FALSE);
  });
}

BOOL WINAPI CancelIo(HANDLE file) {
  if (!is_known_socket(socket_from(file))) return ::CancelIo(file);
  return with_socket(file, FALSE, [](SocketState& socket) {
    cancel_overlapped(socket, [](const OverlappedOp& op) { return op.thread_id == GetCurrentThreadId(); });
    return TRUE;
  });
}

}  // namespace

ApiHooks handle_hooks() {
  return {RELAN_HOOK_AS(ReadFile, read_file),
          RELAN_HOOK_AS(WriteFile, write_file),
          RELAN_HOOK_AS(ReadFileEx, read_file_ex),
          RELAN_HOOK_AS(WriteFileEx, write_file_ex),
          RELAN_HOOK_AS(GetFileType, get_file_type),
          RELAN_HOOK_AS(CloseHandle, close_handle),
          RELAN_HOOK_AS(DuplicateHandle, duplicate_handle),
          RELAN_HOOK(CreateIoCompletionPort),
          RELAN_HOOK(BindIoCompletionCallback),
          RELAN_HOOK(CreateThreadpoolIo),
          RELAN_HOOK(SetFileCompletionNotificationModes),
          RELAN_HOOK(CancelIoEx),
          RELAN_HOOK(CancelIo)};
}

}  // namespace relan::windows::dll
