#include "apps/windows_dll/overlapped.h"

#include "apps/windows_dll/game_memory.h"

namespace relan::windows::dll {
namespace {

constexpr size_t kMaxQueued = 4096;  // per socket and condition

constexpr auto kStatuses = std::to_array<std::pair<int, ULONG>>({
    {0, 0},
    {WSAEMSGSIZE, 0x80000005},            // STATUS_BUFFER_OVERFLOW
    {WSAENOTSOCK, 0xC0000008},            // STATUS_INVALID_HANDLE
    {WSAEINVAL, 0xC000000D},              // STATUS_INVALID_PARAMETER
    {WSAEACCES, 0xC0000022},              // STATUS_ACCESS_DENIED
    {WSAEFAULT, 0xC0000023},              // STATUS_BUFFER_TOO_SMALL
    {WSAENOBUFS, 0xC000009A},             // STATUS_INSUFFICIENT_RESOURCES
    {WSAEWOULDBLOCK, 0xC00000A3},         // STATUS_DEVICE_NOT_READY
    {WSAESHUTDOWN, 0xC00000B0},           // STATUS_PIPE_DISCONNECTED
    {WSAETIMEDOUT, 0xC00000B5},           // STATUS_IO_TIMEOUT
    {WSAEOPNOTSUPP, 0xC00000BB},          // STATUS_NOT_SUPPORTED
    {WSA_OPERATION_ABORTED, 0xC0000120},  // STATUS_CANCELLED
    {WSAENOTCONN, 0xC0000140},            // STATUS_INVALID_CONNECTION
    {WSAEADDRNOTAVAIL, 0xC0000141},       // STATUS_INVALID_ADDRESS
    {WSAECONNRESET, 0xC000020D},          // STATUS_CONNECTION_RESET
    {WSAECONNREFUSED, 0xC0000236},        // STATUS_CONNECTION_REFUSED
    {WSAENETUNREACH, 0xC000023C},         // STATUS_NETWORK_UNREACHABLE
    {WSAEHOSTUNREACH, 0xC000023D},        // STATUS_HOST_UNREACHABLE
    {WSAECONNABORTED, 0xC0000241},        // STATUS_CONNECTION_ABORTED
    {WSAENETDOWN, 0xC00000C4},            // STATUS_UNEXPECTED_NETWORK_ERROR, also for any other error
});

using Task = std::function<void()>;

void run_task(void* task) { (*std::unique_ptr<Task>(static_cast<Task*>(task)))(); }
void CALLBACK run_apc(ULONG_PTR task) { run_task(os::handle_from(task)); }
DWORD WINAPI run_work_item(void* task) {
  run_task(task);
  return 0;
}

// Clears hEvent's low bit, which means "post no packet to the completion port".
HANDLE event_of(const OVERLAPPED& overlapped) {
  return os::handle_from(reinterpret_cast<uintptr_t>(overlapped.hEvent) & ~uintptr_t{1});
}

// Sets or resets the OVERLAPPED's event, or else the socket's own handles.
void change_signal(BOOL(WINAPI* change)(HANDLE), HANDLE event, const SocketState& socket) {
  if (event != nullptr) change(event);
  for (const SOCKET s : socket.handles) {
    if (event == nullptr) change(os::handle_from(s));
  }
}

void post_packet(const SocketState& socket, OVERLAPPED* overlapped, IoResult outcome) {
  static auto* const post =
      os::native_call<LONG NTAPI(HANDLE, ULONG_PTR, void*, ULONG, ULONG_PTR)>("NtSetIoCompletion");
  if (socket.port != nullptr)
    post(socket.port, socket.key, overlapped, ntstatus_for(outcome.error), outcome.size);
  if (socket.pool_routine == nullptr) return;
  auto* const task = new Task([=, routine = socket.pool_routine] {
    routine(file_error_for(outcome.error), outcome.size, overlapped);
  });
  if (QueueUserWorkItem(run_work_item, task, WT_EXECUTEDEFAULT) == 0) delete task;
}

// Stores the result and notifies the game. The game may free the OVERLAPPED as soon as it sees the status, so
// nothing is read from the OVERLAPPED afterwards.
void complete(const OverlappedOp& operation, IoResult outcome, bool may_skip_port = false) {
  const SocketState& socket = *operation.owner;
  if (operation.acceptor != nullptr) operation.acceptor->is_acceptor = false;
  OVERLAPPED* const overlapped = operation.overlapped;
  if (!can_write(overlapped)) return;  // the game freed the OVERLAPPED too early
  HANDLE event = event_of(*overlapped);
  const bool posts = event == overlapped->hEvent && !(may_skip_port && socket.skips_port_on_success);
  overlapped->InternalHigh = outcome.size;
  __atomic_store_n(&overlapped->Internal, ntstatus_for(outcome.error), __ATOMIC_RELEASE);
  if (operation.routine) {
    const os::Handle thread(OpenThread(THREAD_SET_CONTEXT, FALSE, operation.thread_id));
    return queue_apc(thread.get(), [routine = operation.routine, outcome] { routine(outcome); });
  }
  if (posts) post_packet(socket, overlapped, outcome);
  change_signal(SetEvent, event, socket);
}

// Windows reports an abort to the calls on a connection, and a cancellation to the others.
IoResult outcome_of_close(const OverlappedOp& operation) {
  const bool is_on_connection = operation.owner->type != SOCK_DGRAM && operation.owner->type != SOCK_RAW &&
                                !operation.always_pends && operation.condition != kAddressChanged;
  return {is_on_connection ? WSAECONNABORTED : WSA_OPERATION_ABORTED};
}

void retry_pending(SocketState& socket) {
  for (auto& [condition, queue] : socket.pending) {
    for (; !queue.empty(); queue.pop_front()) {
      OverlappedOp& operation = queue.front();
      const IoResult outcome = operation.attempt(*socket.handles.begin(), operation);
      operation.has_waited = true;
      // WSAENOTSOCK means that another thread is in closesocket(), which will end or watch the operation.
      if (outcome.error == WSAEWOULDBLOCK || outcome.error == WSAENOTSOCK) break;
      if (outcome.error != kContinuesElsewhere) complete(operation, outcome);
    }
  }
  watch_conditions(socket);
}

// Body of the retry thread. When the broker exits, a last round of attempts fails every pending operation.
void run_retries() {
  std::vector<uint32_t> ready(kMaxData / 4);
  for (bool connected = true; connected;) {
    int size = kMaxData;
    connected = BrokerCall(SocketOp::kWaitReady).data_out(ready.data(), &size).run() == 0;
    const std::lock_guard lock(sockets().mutex);
    for (const uint32_t s : std::span(ready).first(connected ? static_cast<size_t>(size) / 4 : 0)) {
      if (const auto found = sockets().open.find(s); found != sockets().open.end())
        retry_pending(*found->second);
    }
  }
  const std::lock_guard lock(sockets().mutex);
  for (auto& [id, socket] : sockets().by_id) retry_pending(socket);
}

size_t end_operations(const std::function<std::optional<IoResult>(const OverlappedOp&)>& outcome_of) {
  size_t total = 0;
  for (auto& [id, socket] : sockets().by_id) {
    size_t count = 0;
    for (auto& [condition, queue] : socket.pending) {
      count += queue.remove_if([&](const OverlappedOp& operation) {
        const auto outcome = outcome_of(operation);
        if (outcome) complete(operation, *outcome);
        return outcome.has_value();
      });
    }
    if (count > 0) watch_conditions(socket);
    total += count;
  }
  return total;
}

// Makes the first attempt, and queues the operation if need be. Returns WSA_IO_PENDING if the result goes
// only to the OVERLAPPED, which includes a truncated datagram.
IoResult begin_operation(SOCKET s, SocketState& socket, OverlappedOp operation) {
  std::list<OverlappedOp>& queue = socket.pending[operation.condition];
  OVERLAPPED& overlapped = *operation.overlapped;
  operation.owner = &socket;
  if (queue.size() >= kMaxQueued) return {WSAENOBUFS};
  if (!operation.routine) change_signal(ResetEvent, event_of(overlapped), socket);
  overlapped.Internal = STATUS_PENDING;
  if (operation.acceptor != nullptr) operation.acceptor->is_acceptor = true;
  const IoResult outcome = queue.empty() ? operation.attempt(s, operation) : IoResult{WSAEWOULDBLOCK};
  if (outcome.error == WSAEWOULDBLOCK) {
    operation.has_waited = true;
    continue_on(socket, std::move(operation));
  } else if (outcome.error == kContinuesElsewhere) {
    return {WSA_IO_PENDING};
  } else if (operation.always_pends || (outcome.error == WSAEMSGSIZE && operation.condition == kReadable)) {
    complete(operation, outcome);
  } else {
    if (outcome.error == 0) complete(operation, outcome, /*may_skip_port=*/true);
    return outcome;
  }
  return {WSA_IO_PENDING};
}

// Runs an operation to its end, with an OVERLAPPED of its own. Call without the table's mutex.
IoResult await_operation(SOCKET s, OverlappedOp operation) {
  const os::Handle done(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED own = private_overlapped(done.get());
  operation.overlapped = &own;
  operation.routine = {};
  IoResult outcome{WSAENOBUFS};
  if (const std::lock_guard lock(sockets().mutex); done) {
    SocketState* const socket = find_socket(s);
    outcome = socket != nullptr ? begin_operation(s, *socket, std::move(operation)) : IoResult{last_error()};
  }
  if (outcome.error != WSA_IO_PENDING) return outcome;
  WaitForSingleObject(done.get(), INFINITE);
  return {error_for(static_cast<ULONG>(own.Internal)), static_cast<DWORD>(own.InternalHigh)};
}

IoResult run_operation(SOCKET s, const OverlappedOp& operation) {
  if (operation.overlapped == nullptr) return await_operation(s, operation);
  if (const std::lock_guard lock(sockets().mutex); SocketState* const socket = find_socket(s)) {
    if (!can_write(operation.overlapped)) return {WSAEFAULT};
    if (operation.routine && socket->port != nullptr) return {WSAEINVAL};
    if (socket->is_overlapped != 0 || operation.acceptor != nullptr)
      return begin_operation(s, *socket, operation);
  }
  const IoResult outcome = await_operation(s, operation);
  if (outcome.error != 0) return outcome;
  OverlappedOp ended = operation;
  const std::lock_guard lock(sockets().mutex);
  ended.owner = find_socket(s);
  if (ended.owner != nullptr) complete(ended, outcome);
  return outcome;
}

// Returns the socket if its connection has queued sends. Call with the table's mutex held.
SocketState* find_sending_socket(SOCKET s) {
  const auto found = sockets().open.find(s);
  if (found == sockets().open.end() || found->second->pending[kWritable].empty()) return nullptr;
  SOCKADDR_STORAGE peer{};  // without one, the queue has a ConnectEx()
  int size = sizeof peer;
  return BrokerCall(SocketOp::kPeerName, s).name_out(&peer, &size).run() == 0 ? found->second : nullptr;
}

}  // namespace

bool await_queued_sends(SOCKET s) {
  if (const std::lock_guard lock(sockets().mutex); find_sending_socket(s) == nullptr) return true;
  if ((BrokerCall(SocketOp::kConditions, s).run() & kNonblocking) != 0) return fail(WSAEWOULDBLOCK, false);
  const int error = await_operation(s, {[](SOCKET, OverlappedOp&) { return IoResult(); }, kWritable}).error;
  return error == 0 || fail(error, false);
}

bool defer_shutdown(SOCKET s, int how) {
  const std::lock_guard lock(sockets().mutex);
  SocketState* const socket = how == SD_SEND || how == SD_BOTH ? find_sending_socket(s) : nullptr;
  if (socket == nullptr) return false;
  const auto attempt = [how](SOCKET own, OverlappedOp& /*self*/) {
    BrokerCall(SocketOp::kShutdown, own, {how}).run();
    return IoResult();
  };
  if (socket->pending[kWritable].size() <= kMaxQueued)
    continue_on(*socket, {.attempt = attempt, .condition = kWritable, .owner = socket});
  return fail(0, true);
}

int start_overlapped(SOCKET s, const OverlappedOp& operation, DWORD* size) {
  const IoResult outcome = run_operation(s, operation);
  if ((outcome.error == 0 || outcome.error == WSAEMSGSIZE) && can_write(size)) *size = outcome.size;
  return fail(outcome.error, outcome.error == 0 ? 0 : SOCKET_ERROR);
}

OverlappedOp::Routine routine_of(LPWSAOVERLAPPED_COMPLETION_ROUTINE routine, OVERLAPPED* overlapped) {
  if (routine == nullptr) return {};
  return [=](IoResult outcome) { routine(static_cast<DWORD>(outcome.error), outcome.size, overlapped, 0); };
}

void continue_on(SocketState& socket, OverlappedOp operation) {
  sockets().has_retry_thread = sockets().has_retry_thread || start_thread(run_retries);
  if (!sockets().has_retry_thread) return complete(operation, {WSAENOBUFS});
  socket.pending[operation.condition].push_back(std::move(operation));
  watch_conditions(socket);
}

size_t cancel_overlapped(SocketState& socket, const std::function<bool(const OverlappedOp&)>& chosen) {
  return end_operations([&](const OverlappedOp& operation) {
    const bool ends = operation.owner == &socket && chosen(operation);
    return ends ? std::optional(IoResult{WSA_OPERATION_ABORTED}) : std::nullopt;
  });
}

void abort_overlapped(SocketState& socket) {
  end_operations([&](const OverlappedOp& operation) {
    const bool ends = operation.owner == &socket || operation.acceptor == &socket;
    return ends ? std::optional(outcome_of_close(operation)) : std::nullopt;
  });
}

void abort_receives(SocketState& socket) {
  for (const int32_t condition : {kReadable, kUrgent}) {
    for (const OverlappedOp& operation : std::exchange(socket.pending[condition], {}))
      complete(operation, {WSAECONNABORTED});
  }
  watch_conditions(socket);
}

void watch_conditions(SocketState& socket) {
  int32_t wanted = 0;
  for (const auto& [condition, queue] : socket.pending) wanted |= queue.empty() ? 0 : condition;
  if (std::exchange(socket.is_watched, wanted != 0) || wanted != 0)
    BrokerCall(SocketOp::kWatch, *socket.handles.begin(), {wanted}).run();
}

void queue_apc(HANDLE thread, Task task) {
  auto* const queued = new Task(std::move(task));
  if (QueueUserAPC(run_apc, thread, reinterpret_cast<ULONG_PTR>(queued)) == 0) delete queued;
}

OVERLAPPED private_overlapped(HANDLE event) {
  return {.hEvent = os::handle_from(reinterpret_cast<uintptr_t>(event) | 1)};
}

ULONG ntstatus_for(int error) {
  const auto* const found = std::ranges::find(kStatuses, error, &std::pair<int, ULONG>::first);
  return (found == kStatuses.end() ? kStatuses.back() : *found).second;
}

int error_for(ULONG status) {
  const auto* const found = std::ranges::find(kStatuses, status, &std::pair<int, ULONG>::second);
  return found == kStatuses.end() ? WSAEINVAL : found->first;
}

DWORD file_error_for(int error) {
  static auto* const convert = os::native_call<ULONG NTAPI(ULONG)>("RtlNtStatusToDosError");
  return error == WSA_IO_PENDING ? ERROR_IO_PENDING : convert(ntstatus_for(error));
}

}  // namespace relan::windows::dll
