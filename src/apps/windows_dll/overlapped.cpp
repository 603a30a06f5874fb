// Overlapped I/O and completion ports. An operation that cannot complete at once waits in its socket's queue.
// A thread retries the operation when the broker (relan.exe, which holds the sockets) reports readiness.
#include <optional>

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/sockets.h"

namespace relan::windows::dll {
namespace {

constexpr size_t kMaxQueued = 4096;  // per socket and direction

// Returns the NTSTATUS from which GetOverlappedResult() and GetQueuedCompletionStatus() derive `error`.
ULONG ntstatus_for(int error) {
  switch (error) {
    case 0: return 0;
    case WSAEMSGSIZE: return 0x80000005;
    case WSA_OPERATION_ABORTED: return 0xC0000120;
    case WSAECONNRESET: return 0xC000020D;
    case WSAECONNREFUSED: return 0xC0000236;
    case WSAECONNABORTED: return 0xC0000241;
    case WSAENETUNREACH: return 0xC000023C;
    case WSAEHOSTUNREACH: return 0xC000023D;
    case WSAETIMEDOUT: return 0xC00000B5;
    default: return 0xC00000C4;  // STATUS_UNEXPECTED_NETWORK_ERROR
  }
}

struct Completion {
  static void CALLBACK run(ULONG_PTR argument) {
    const std::unique_ptr<Completion> self(static_cast<Completion*>(os::handle_from(argument)));
    self->routine(static_cast<DWORD>(self->outcome.error), self->outcome.size, self->overlapped, 0);
  }

  LPWSAOVERLAPPED_COMPLETION_ROUTINE routine;
  OVERLAPPED* overlapped;
  IoResult outcome;
};

// Clears hEvent's low bit, which means "post no packet to the completion port".
HANDLE event_of(const OVERLAPPED& overlapped) {
  return os::handle_from(reinterpret_cast<uintptr_t>(overlapped.hEvent) & ~uintptr_t{1});
}

// Stores the result and notifies the game. The game may free the OVERLAPPED as soon as it sees the status, so
// the status is written last.
void complete(SOCKET s, const SocketState& socket, const OverlappedOp& operation, IoResult outcome,
              bool at_once) {
  OVERLAPPED& overlapped = *operation.overlapped;
  HANDLE event = event_of(overlapped);
  const bool skips = at_once && outcome.error == 0 && socket.skips_port_on_success;
  const bool posts = socket.port != nullptr && event == overlapped.hEvent && !skips;
  const ULONG status = ntstatus_for(outcome.error);
  overlapped.InternalHigh = outcome.size;
  overlapped.OffsetHigh = static_cast<DWORD>(outcome.error);  // for WSAGetOverlappedResult()
  __atomic_store_n(&overlapped.Internal, status, __ATOMIC_RELEASE);
  if (operation.routine != nullptr) {
    const os::Handle thread(OpenThread(THREAD_SET_CONTEXT, FALSE, operation.thread_id));
    auto* const completion = new Completion{operation.routine, &overlapped, outcome};
    if (QueueUserAPC(Completion::run, thread.get(), reinterpret_cast<ULONG_PTR>(completion)) == 0)
      delete completion;
    return;
  }
  SetEvent(event != nullptr ? event : os::handle_from(s));
  static auto* const post =
      os::native_call<LONG NTAPI(HANDLE, ULONG_PTR, void*, ULONG, ULONG_PTR)>("NtSetIoCompletion");
  if (posts) post(socket.port, socket.key, &overlapped, status, outcome.size);
}

void watch_readiness(SOCKET s, const SocketState& socket) {
  const int32_t wanted = (socket.reads.empty() ? 0 : kReadable) | (socket.writes.empty() ? 0 : kWritable);
  if (wanted != 0) BrokerCall(SocketOp::kWatch, s, {wanted}).run();
}

void retry_pending(SOCKET s, SocketState& socket) {
  for (std::list<OverlappedOp>* queue : {&socket.reads, &socket.writes}) {
    for (; !queue->empty(); queue->pop_front()) {
      const IoResult outcome = queue->front().attempt();
      if (outcome.error == WSAEWOULDBLOCK) break;
      // WSAENOTSOCK means that another thread is in closesocket().
      complete(s, socket, queue->front(),
               outcome.error == WSAENOTSOCK ? IoResult{WSA_OPERATION_ABORTED} : outcome, /*at_once=*/false);
    }
  }
  watch_readiness(s, socket);
}

// Body of the retry thread. When the broker exits, a last round of attempts fails every pending operation.
void run_retries() {
  std::vector<uint32_t> ready(kMaxData / 4);
  for (bool connected = true; connected;) {
    int size = kMaxData;
    connected = BrokerCall(SocketOp::kWaitReady).data_out(ready.data(), &size).run() == 0;
    const std::lock_guard lock(sockets().mutex);
    for (const uint32_t s : std::span(ready).first(connected ? static_cast<size_t>(size) / 4 : 0)) {
      if (SocketState* socket = find_socket(s)) retry_pending(s, *socket);
    }
  }
  const std::lock_guard lock(sockets().mutex);
  for (auto& [s, socket] : sockets().open) retry_pending(s, socket);
}

// Returns the result of `action` if `handle` is a relan socket, and otherwise nullopt.
template <typename Action>
auto on_socket(HANDLE handle, Action action)
    -> std::optional<decltype(action(SOCKET(), std::declval<SocketState&>()))> {
  const std::lock_guard lock(sockets().mutex);
  const auto found = sockets().open.find(reinterpret_cast<SOCKET>(handle));
  if (found == sockets().open.end()) return std::nullopt;
  return action(found->first, found->second);
}

HANDLE WINAPI CreateIoCompletionPort(HANDLE file, HANDLE port, ULONG_PTR key, DWORD threads) {
  const auto result = on_socket(file, [&](SOCKET /*s*/, SocketState& socket) -> HANDLE {
    if (socket.port != nullptr) return fail(ERROR_INVALID_PARAMETER, nullptr);
    socket.port =
        port != nullptr ? port : ::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, threads);
    socket.key = key;
    return socket.port;
  });
  return result ? *result : ::CreateIoCompletionPort(file, port, key, threads);
}

BOOL WINAPI SetFileCompletionNotificationModes(HANDLE file, UCHAR modes) {
  const auto result = on_socket(file, [&](SOCKET /*s*/, SocketState& socket) {
    return socket.skips_port_on_success |= (modes & FILE_SKIP_COMPLETION_PORT_ON_SUCCESS) != 0;
  });
  return result ? TRUE : ::SetFileCompletionNotificationModes(file, modes);
}

BOOL WINAPI CancelIoEx(HANDLE file, OVERLAPPED* overlapped) {
  const auto count = on_socket(file, [&](SOCKET s, SocketState& socket) {
    return cancel_overlapped(s, socket, [&](const OverlappedOp& op) {
      return overlapped == nullptr || op.overlapped == overlapped;
    });
  });
  if (!count) return ::CancelIoEx(file, overlapped);
  return *count > 0 ? TRUE : fail(ERROR_NOT_FOUND, FALSE);
}

BOOL WINAPI CancelIo(HANDLE file) {
  const auto count = on_socket(file, [](SOCKET s, SocketState& socket) {
    return cancel_overlapped(s, socket,
                             [](const OverlappedOp& op) { return op.thread_id == GetCurrentThreadId(); });
  });
  return count ? TRUE : ::CancelIo(file);
}

}  // namespace

int start_overlapped(SOCKET s, std::list<OverlappedOp> SocketState::* queue, OverlappedOp operation,
                     DWORD* size) {
  const std::lock_guard lock(sockets().mutex);
  SocketState* socket = find_socket(s);
  if (socket == nullptr) return SOCKET_ERROR;
  OVERLAPPED& overlapped = *operation.overlapped;
  if (operation.routine == nullptr)
    ResetEvent(event_of(overlapped) != nullptr ? event_of(overlapped) : os::handle_from(s));
  const IoResult outcome =
      queue == nullptr || (socket->*queue).empty() ? operation.attempt() : IoResult{WSAEWOULDBLOCK};
  if (outcome.error == 0 || outcome.error == WSAEMSGSIZE) {
    if (size != nullptr) *size = outcome.size;
    // A send that fails with WSAEMSGSIZE never started, so it has no completion.
    if (outcome.error == 0 || queue == &SocketState::reads)
      complete(s, *socket, operation, outcome, /*at_once=*/true);
  }
  if (outcome.error != WSAEWOULDBLOCK || queue == nullptr)
    return outcome.error == 0 ? 0 : fail(outcome.error);
  sockets().has_retry_thread = sockets().has_retry_thread || start_thread(run_retries);
  if (!sockets().has_retry_thread || (socket->*queue).size() >= kMaxQueued) return fail(WSAENOBUFS);
  overlapped.Internal = STATUS_PENDING;
  (socket->*queue).push_back(std::move(operation));
  watch_readiness(s, *socket);
  return fail(WSA_IO_PENDING);
}

size_t cancel_overlapped(SOCKET s, SocketState& socket,
                         const std::function<bool(const OverlappedOp&)>& chosen) {
  const auto cancel = [&](const OverlappedOp& operation) {
    if (!chosen(operation)) return false;
    complete(s, socket, operation, {WSA_OPERATION_ABORTED}, /*at_once=*/false);
    return true;
  };
  return socket.reads.remove_if(cancel) + socket.writes.remove_if(cancel);
}

ApiHooks completion_hooks() {
  return {RELAN_HOOK(CreateIoCompletionPort), RELAN_HOOK(SetFileCompletionNotificationModes),
          RELAN_HOOK(CancelIoEx), RELAN_HOOK(CancelIo)};
}

}  // namespace relan::windows::dll
