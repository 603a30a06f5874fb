// Hooks for select(), WSAPoll(), event and window-message notification, and blocking hooks.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/game_memory.h"
#include "apps/windows_dll/sockets.h"

namespace relan::windows::dll {
namespace {

// Bypasses fd_array, whose length depends on the FD_SETSIZE that the game was built with.
SOCKET* sockets_of(fd_set* set) { return reinterpret_cast<SOCKET*>(set) + 1; }

// A game may pass one set for several conditions.
int WSAAPI select(int /*ignored*/, fd_set* read, fd_set* write, fd_set* except, TIMEVAL* timeout) {
  constexpr uint32_t kNoSet = 0xFF;
  if (timeout != nullptr && !can_read(timeout)) return fail(WSAEFAULT);
  std::vector<fd_set*> sets;
  std::vector<uint32_t> words;  // each set as a count and then its sockets, in the request and the reply
  uint32_t positions = 0;
  for (fd_set* set : {except, write, read}) {
    const auto position = static_cast<uint32_t>(std::ranges::find(sets, set) - sets.begin());
    positions = positions << 8 | (set == nullptr ? kNoSet : position);
    if (set == nullptr || position < sets.size()) continue;
    if (!can_write(&set->fd_count)) return fail(WSAEFAULT);
    if (set->fd_count >= kMaxData / 4 - words.size()) return fail(WSAEINVAL);
    if (!can_write(sockets_of(set), set->fd_count * sizeof(SOCKET))) return fail(WSAEFAULT);
    sets.push_back(set);
    words.push_back(set->fd_count);
    for (const SOCKET s : std::span(sockets_of(set), set->fd_count))
      words.push_back(static_cast<uint32_t>(s));
  }
  int size = static_cast<int>(words.size() * 4);
  const TIMEVAL time = timeout == nullptr ? TIMEVAL() : *timeout;
  const int count =
      BrokerCall(SocketOp::kSelect, 0, {time.tv_sec, time.tv_usec, timeout != nullptr, positions})
          .data_in_out(words.data(), &size)
          .reply_on_failure()
          .run_if_started();
  auto next = words.begin();
  for (fd_set* set : sets) {
    set->fd_count = *next++;
    if (count != SOCKET_ERROR) std::copy_n(next, set->fd_count, sockets_of(set));
    next += static_cast<ptrdiff_t>(set->fd_count);
  }
  return count;
}

int WSAAPI WSAPoll(WSAPOLLFD* list, ULONG count, int timeout_ms) {
  if (count == 0 || count > kMaxData / sizeof(relan_pollfd)) return fail(WSAEINVAL);
  if (!can_write(list, count * sizeof *list)) return fail(WSAEFAULT);
  std::vector<relan_pollfd> entries;
  for (const WSAPOLLFD& item : std::span(list, count)) {
    const bool is_ignored = static_cast<intptr_t>(item.fd) < 0;
    entries.push_back({is_ignored ? RELAN_INVALID_SOCKET : static_cast<uint32_t>(item.fd), item.events});
  }
  int size = static_cast<int>(count * sizeof(relan_pollfd));
  const int result = BrokerCall(SocketOp::kPoll, 0, {timeout_ms})
                         .data_in_out(entries.data(), &size)
                         .reply_on_failure()
                         .run_if_started();
  for (size_t i = 0; i < count; ++i) list[i].revents = entries[i].revents;
  return result;
}

int WSAAPI WSAEventSelect(SOCKET s, WSAEVENT event, long events) {
  return BrokerCall(SocketOp::kEventSelect, s, {os::number_of(event), events}).run_if_started();
}

int WSAAPI WSAAsyncSelect(SOCKET s, HWND window, u_int message, long events) {
  return BrokerCall(SocketOp::kAsyncSelect, s, {os::number_of(window), message, events}).run_if_started();
}

// Resets the event before reading, so that a network event in between is not missed.
int WSAAPI WSAEnumNetworkEvents(SOCKET s, WSAEVENT event, WSANETWORKEVENTS* events) {
  if (!is_socket(s)) return SOCKET_ERROR;
  if (events != nullptr && event != nullptr && ResetEvent(event) == 0) return fail(WSAEINVAL);
  int size = sizeof *events;
  return BrokerCall(SocketOp::kEnumEvents, s).data_in_out(events, &size).run();
}

WSAEVENT WSAAPI WSACreateEvent() { return CreateEventW(nullptr, TRUE, FALSE, nullptr); }

INT_PTR WINAPI idle_hook() { return 0; }

FARPROC WSAAPI WSASetBlockingHook(FARPROC hook) {
  if (!is_started()) return nullptr;
  if (hook == nullptr) return fail(WSAEFAULT, nullptr);
  // Null means failure, so a no-op function stands for the default hook.
  const FARPROC before = std::exchange(this_thread().blocking_hook, hook == idle_hook ? nullptr : hook);
  return before != nullptr ? before : idle_hook;
}

int WSAAPI WSAUnhookBlockingHook() {
  return dll::WSASetBlockingHook(idle_hook) == nullptr ? SOCKET_ERROR : 0;
}
BOOL WSAAPI WSAIsBlocking() { return this_thread().in_hook ? TRUE : FALSE; }

int WSAAPI WSACancelBlockingCall() {
  if (!this_thread().in_hook) return is_started() ? fail(WSAEINVAL) : SOCKET_ERROR;
  this_thread().mailboxes[this_thread().calls - 1].box->cancelled = 1;
  return 0;
}

}  // namespace

ApiHooks event_hooks() {
  return {RELAN_HOOK(select),
          RELAN_HOOK(WSAPoll),
          RELAN_HOOK(WSAEventSelect),
          RELAN_HOOK(WSAAsyncSelect),
          RELAN_HOOK(WSAEnumNetworkEvents),
          RELAN_HOOK(WSACreateEvent),
          RELAN_HOOK(WSASetBlockingHook),
          RELAN_HOOK(WSAUnhookBlockingHook),
          RELAN_HOOK(WSAIsBlocking),
          RELAN_HOOK(WSACancelBlockingCall)};
}

}  // namespace relan::windows::dll
