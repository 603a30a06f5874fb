// Overlapped calls. One that cannot end at once waits in its socket's queue, and a thread of ours tries it
// again when the broker says that the socket is ready.
#include <optional>

#include "apps/windows_dll/exports.h"
#include "apps/windows_dll/sockets.h"

namespace relan::windows::dll {
namespace {

constexpr size_t kMaxQueued = 4096;  // in each direction of a socket

// From which GetOverlappedResult() and GetQueuedCompletionStatus() make their errors.
ULONG status_for(int error) {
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
    default: return 0xC00000C4;  // an unexpected network error
  }
}

struct Completion {
  static void CALLBACK run(ULONG_PTR argument) {
    const std::unique_ptr<Completion> own(static_cast<Completion*>(os::handle_from(argument)));
    own->routine(static_cast<DWORD>(own->outcome.error), own->outcome.size, own->overlapped, 0);
  }

  LPWSAOVERLAPPED_COMPLETION_ROUTINE routine;
  OVERLAPPED* overlapped;
  Outcome outcome;
};

// The low bit of the event says that no packet is wanted.
HANDLE event_of(const OVERLAPPED& overlapped) {
  return os::handle_from(reinterpret_cast<uintptr_t>(overlapped.hEvent) & ~uintptr_t{1});
}

// The game may free the OVERLAPPED as soon as it sees the status.
void complete(SOCKET s, const Socket& socket, const Operation& operation, Outcome outcome, bool at_once) {
  OVERLAPPED& overlapped = *operation.overlapped;
  HANDLE event = event_of(overlapped);
  const bool skips = at_once && outcome.error == 0 && socket.skips_port_on_success;
  const bool posts = socket.port != nullptr && event == overlapped.hEvent && !skips;
  const ULONG status = status_for(outcome.error);
  overlapped.InternalHigh = outcome.size;
  overlapped.OffsetHigh = static_cast<DWORD>(outcome.error);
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

void ask_for_news(SOCKET s, const Socket& socket) {
  const int32_t wanted = (socket.reads.empty() ? 0 : kReadable) | (socket.writes.empty() ? 0 : kWritable);
  if (wanted != 0) Call(Op::kWant, s, {wanted}).run();
}

void try_again(SOCKET s, Socket& socket) {
  for (std::list<Operation>* queue : {&socket.reads, &socket.writes}) {
    for (; !queue->empty(); queue->pop_front()) {
      const Outcome outcome = queue->front().attempt();
      if (outcome.error == WSAEWOULDBLOCK) break;
      // Another thread is in closesocket().
      complete(s, socket, queue->front(),
               outcome.error == WSAENOTSOCK ? Outcome{WSA_OPERATION_ABORTED} : outcome, false);
    }
  }
  ask_for_news(s, socket);
}

// Once the broker has gone, every attempt fails.
void pump() {
  std::vector<uint32_t> ready(kMaxData / 4);
  for (bool served = true; served;) {
    int size = kMaxData;
    served = Call(Op::kAwait).data_out(ready.data(), &size).run() == 0;
    const std::lock_guard held(sockets().lock);
    for (const uint32_t s : std::span(ready).first(served ? static_cast<size_t>(size) / 4 : 0)) {
      if (Socket* socket = find_socket(s)) try_again(s, *socket);
    }
  }
  const std::lock_guard held(sockets().lock);
  for (auto& [s, socket] : sockets().open) try_again(s, socket);
}

// Gives what `action` does for one of our sockets, and nothing for any other handle.
template <typename Action>
auto on_socket(HANDLE handle, Action action)
    -> std::optional<decltype(action(SOCKET(), std::declval<Socket&>()))> {
  const std::lock_guard held(sockets().lock);
  const auto found = sockets().open.find(reinterpret_cast<SOCKET>(handle));
  if (found == sockets().open.end()) return std::nullopt;
  return action(found->first, found->second);
}

HANDLE WINAPI CreateIoCompletionPort(HANDLE file, HANDLE port, ULONG_PTR key, DWORD threads) {
  const auto ours = on_socket(file, [&](SOCKET /*s*/, Socket& socket) -> HANDLE {
    if (socket.port != nullptr) {
      SetLastError(ERROR_INVALID_PARAMETER);
      return nullptr;
    }
    socket.port =
        port != nullptr ? port : ::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, threads);
    socket.key = key;
    return socket.port;
  });
  return ours ? *ours : ::CreateIoCompletionPort(file, port, key, threads);
}

BOOL WINAPI SetFileCompletionNotificationModes(HANDLE file, UCHAR modes) {
  const auto ours = on_socket(file, [&](SOCKET /*s*/, Socket& socket) {
    return socket.skips_port_on_success |= (modes & FILE_SKIP_COMPLETION_PORT_ON_SUCCESS) != 0;
  });
  return ours ? TRUE : ::SetFileCompletionNotificationModes(file, modes);
}

BOOL WINAPI CancelIoEx(HANDLE file, OVERLAPPED* overlapped) {
  const auto count = on_socket(file, [&](SOCKET s, Socket& socket) {
    return cancel_overlapped(s, socket, [&](const Operation& one) {
      return overlapped == nullptr || one.overlapped == overlapped;
    });
  });
  if (!count) return ::CancelIoEx(file, overlapped);
  if (*count == 0) SetLastError(ERROR_NOT_FOUND);
  return *count > 0 ? TRUE : FALSE;
}

BOOL WINAPI CancelIo(HANDLE file) {
  const auto count = on_socket(file, [](SOCKET s, Socket& socket) {
    return cancel_overlapped(s, socket,
                             [](const Operation& one) { return one.thread_id == GetCurrentThreadId(); });
  });
  return count ? TRUE : ::CancelIo(file);
}

}  // namespace

int start_overlapped(SOCKET s, std::list<Operation> Socket::* queue, Operation operation, DWORD* size) {
  const std::lock_guard held(sockets().lock);
  Socket* socket = find_socket(s);
  if (socket == nullptr) return SOCKET_ERROR;
  OVERLAPPED& overlapped = *operation.overlapped;
  if (operation.routine == nullptr)
    ResetEvent(event_of(overlapped) != nullptr ? event_of(overlapped) : os::handle_from(s));
  const Outcome outcome =
      queue == nullptr || (socket->*queue).empty() ? operation.attempt() : Outcome{WSAEWOULDBLOCK};
  if (outcome.error == 0 || outcome.error == WSAEMSGSIZE) {
    if (size != nullptr) *size = outcome.size;
    // A datagram that is too long to send has not started.
    if (outcome.error == 0 || queue == &Socket::reads) complete(s, *socket, operation, outcome, true);
  }
  if (outcome.error != WSAEWOULDBLOCK || queue == nullptr)
    return outcome.error == 0 ? 0 : fail(outcome.error);
  sockets().has_pump = sockets().has_pump || start_thread(pump);
  if (!sockets().has_pump || (socket->*queue).size() >= kMaxQueued) return fail(WSAENOBUFS);
  overlapped.Internal = STATUS_PENDING;
  (socket->*queue).push_back(std::move(operation));
  ask_for_news(s, *socket);
  return fail(WSA_IO_PENDING);
}

size_t cancel_overlapped(SOCKET s, Socket& socket, const std::function<bool(const Operation&)>& chosen) {
  const auto cancel = [&](const Operation& operation) {
    if (!chosen(operation)) return false;
    complete(s, socket, operation, {WSA_OPERATION_ABORTED}, false);
    return true;
  };
  return socket.reads.remove_if(cancel) + socket.writes.remove_if(cancel);
}

Exports completion_exports() {
  static const std::array kList{RELAN_OURS(CreateIoCompletionPort),
                                RELAN_OURS(SetFileCompletionNotificationModes), RELAN_OURS(CancelIoEx),
                                RELAN_OURS(CancelIo)};
  return kList;
}

}  // namespace relan::windows::dll
