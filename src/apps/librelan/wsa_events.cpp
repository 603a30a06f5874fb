// Implements select(), event objects and window messages of <relan/winsock.h>.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

// The set's array may be longer than relan_fd_set declares, since the game chooses FD_SETSIZE.
std::span<relan_SOCKET> sockets_of(const relan_fd_set* set) {
  if (set == nullptr) return {};
  return {&const_cast<relan_fd_set*>(set)->fd_count + 1, set->fd_count};  // NOLINT(*-const-cast): read only
}

struct Selection {
  relan_fd_set* set = nullptr;
  bool WinsockSocket::Readiness::* condition = nullptr;
  std::vector<relan_SOCKET> ready;
};

int find_ready(Selection& selection) {
  selection.ready.clear();
  for (const relan_SOCKET s : sockets_of(selection.set)) {
    const auto open = handles().find<SocketHandle>(s);
    if (!open) return RELAN_WSAENOTSOCK;
    if (open->socket->readiness().*selection.condition && std::ranges::count(selection.ready, s) == 0)
      selection.ready.push_back(s);
  }
  return 0;
}

Result<int> select(std::array<Selection, 3> selections, const relan_timeval* timeout) {
  size_t total = 0;
  for (const Selection& selection : selections) {
    if (sockets_of(selection.set).size() > HandleTable::kMaxHandles) return WsaError{RELAN_WSAEINVAL};
    total += sockets_of(selection.set).size();
  }
  if (total == 0 || (timeout != nullptr && (timeout->tv_sec < 0 || timeout->tv_usec < 0)))
    return WsaError{RELAN_WSAEINVAL};
  Time deadline = kNever;
  if (timeout != nullptr)
    deadline = scheduler().now() + std::chrono::seconds(timeout->tv_sec) + Duration(timeout->tv_usec);

  int error = 0;
  size_t count = 0;
  const auto attempt = [&] {
    for (Selection& selection : selections) {
      if (error == 0) error = find_ready(selection);
      count += selection.ready.size();
    }
    return error != 0 || count > 0;
  };
  const int interruption = block(attempt, deadline);
  if (interruption != 0 && interruption != RELAN_WSAETIMEDOUT) error = interruption;
  if (error != 0) return WsaError{error};
  for (const Selection& selection : selections) {
    if (selection.set == nullptr) continue;
    selection.set->fd_count = static_cast<uint32_t>(selection.ready.size());
    std::ranges::copy(selection.ready, sockets_of(selection.set).begin());
  }
  return static_cast<int>(count);
}

// Calls `function` if `event` is an event object. Returns TRUE on success, and otherwise FALSE.
int event_call(int (*function)(relan_handle), relan_handle event) {
  const bool is_event = call(false, [&] { return find_handle<EventObject>(event) != nullptr; });
  if (is_event && function(event) == RELAN_OK) return 1;
  relan_WSASetLastError(RELAN_WSA_INVALID_HANDLE);
  return 0;
}

// Like Windows, leaves the error codes of events that did not fire unchanged.
void store_events(const WinsockSocket::Events& taken, relan_WSANETWORKEVENTS& events) {
  events.lNetworkEvents = taken.fired;
  int bit = 0;
  for (auto& error : events.iErrorCode) {
    const int32_t event = taken.fired & 1 << bit++;
    if (event != 0) error = 0;
    if (event == RELAN_FD_CONNECT) error = taken.connect_error;
    if (event == RELAN_FD_CLOSE) error = taken.close_error;
  }
}

constexpr bool are_events(int32_t events) { return (events & ~0x3FF) == 0; }  // the ten FD_* bits

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int relan_select(int /*ignored*/, relan_fd_set* read, relan_fd_set* write, relan_fd_set* except,
                 const relan_timeval* timeout) {
  return wsa_call<int>(RELAN_SOCKET_ERROR, [&] {
    using Readiness = WinsockSocket::Readiness;
    auto result = select(
        {{{read, &Readiness::read}, {write, &Readiness::write}, {except, &Readiness::failed}}}, timeout);
    if (result.error != 0 && !started_host()) result.error = RELAN_WSANOTINITIALISED;
    return result;
  });
}

int relan_WSAFDIsSet(relan_SOCKET s, const relan_fd_set* set) {
  return std::ranges::count(sockets_of(set), s) > 0 ? 1 : 0;
}

relan_handle relan_WSACreateEvent() {
  relan_handle event = relan_event_create(1, 0, nullptr);
  if (event == nullptr) relan_WSASetLastError(RELAN_WSA_NOT_ENOUGH_MEMORY);
  return event;
}

int relan_WSACloseEvent(relan_handle event) { return event_call(relan_close, event); }
int relan_WSASetEvent(relan_handle event) { return event_call(relan_event_set, event); }
int relan_WSAResetEvent(relan_handle event) { return event_call(relan_event_reset, event); }

int relan_WSAEventSelect(relan_SOCKET s, relan_handle event, int32_t events) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    const auto found = find_handle<EventObject>(event);
    if (!are_events(events) || (events != 0 && !found)) return RELAN_WSAEINVAL;
    open.socket->watch({events, [found](const WinsockSocket& /*socket*/, int32_t /*event*/, int /*error*/) {
                          found->set = true;
                        }});
    return 0;
  });
}

int relan_WSAEnumNetworkEvents(relan_SOCKET s, relan_handle event, relan_WSANETWORKEVENTS* events) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    const auto found = find_handle<EventObject>(event);
    if (events == nullptr) return RELAN_WSAEFAULT;
    if (event != nullptr && !found) return RELAN_WSAEINVAL;
    if (found) found->set = false;
    const WinsockSocket::Events taken = open.socket->take_events();
    store_events(taken, *events);
    if (taken.fired == 0) scheduler().note_empty_poll();
    return 0;
  });
}

uint32_t relan_WSAWaitForMultipleEvents(uint32_t count, const relan_handle* events, int all,
                                        uint32_t timeout_ms, int /*alertable*/) {
  wsa_call(0, [] {});  // processes network input, which a wait of 0 ms would miss
  const int result = relan_wait(events, count, all, timeout_ms);
  if (result >= 0) return static_cast<uint32_t>(result);
  if (result == RELAN_TIMEOUT) return RELAN_WSA_WAIT_TIMEOUT;
  const bool malformed = events == nullptr || count == 0 || count > RELAN_MAX_WAIT;
  const int invalid = malformed ? RELAN_WSA_INVALID_PARAMETER : RELAN_WSA_INVALID_HANDLE;
  relan_WSASetLastError(result == RELAN_INVALID ? invalid : RELAN_WSAEINTR);
  return RELAN_WSA_WAIT_FAILED;
}

int relan_WSAAsyncSelect(relan_SOCKET s, void* window, uint32_t message, int32_t events) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    if (!are_events(events) || (events != 0 && window == nullptr)) return RELAN_WSAEINVAL;
    open.socket->watch(
        {events, [=, &host = *open.host](const WinsockSocket& socket, int32_t event, int error) {
           host.post({{window, message, socket.id, error << 16 | event}});
         }});
    return 0;
  });
}

int relan_next_window_message(relan_window_message* message, uint32_t timeout_ms) {
  return host_call<int>(0, [&](const auto& host) -> Result<int> {
    if (message == nullptr) return WsaError{RELAN_WSAEFAULT};
    const auto attempt = [&] {
      const auto next = host->take_message();
      if (next) *message = next->posted;
      return next.has_value();
    };
    return scheduler().wait_ms(attempt, timeout_ms) == Scheduler::Outcome::kDone ? 1 : 0;
  });
}
