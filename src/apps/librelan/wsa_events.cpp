// Implements the event objects and window messages of <relan/winsock.h>.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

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
    const WinsockSocket::Events taken = open.socket->take_events();
    if (found) found->set = false;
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
    open.socket->watch({events,
                        [=, &host = *open.host](const WinsockSocket& socket, int32_t event, int error) {
                          host.post({{window, message, socket.id, error << 16 | event}});
                        },
                        /*posts_messages=*/true});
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
