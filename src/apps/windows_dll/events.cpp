// Hooks for select(), WSAPoll(), event and window-message notification, and blocking hooks.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/sockets.h"

namespace relan::windows::dll {
namespace {

// Bypasses fd_array, whose length depends on the FD_SETSIZE that the game was built with.
SOCKET* sockets_of(fd_set* set) { return reinterpret_cast<SOCKET*>(set) + 1; }

int WSAAPI select(int /*ignored*/, fd_set* read, fd_set* write, fd_set* except, TIMEVAL* timeout) {
  std::vector<uint32_t> words;  // each set as a count and then its sockets, in the request and the reply
  for (fd_set* set : {read, write, except}) {
    const u_int count = words.emplace_back(set == nullptr ? 0 : set->fd_count);
    if (words.size() + count > kMaxData / 4) return fail(WSAEINVAL);
    for (u_int i = 0; set != nullptr && i < count; ++i)
      words.push_back(static_cast<uint32_t>(sockets_of(set)[i]));
  }
  int size = static_cast<int>(words.size() * 4);
  const TIMEVAL time = timeout == nullptr ? TIMEVAL() : *timeout;
  const int count = BrokerCall(SocketOp::kSelect, 0, {time.tv_sec, time.tv_usec, timeout != nullptr})
                        .data_in_out(words.data(), &size)
                        .run_if_started();
  auto next = words.begin();
  for (fd_set* set : {read, write, except}) {
    const uint32_t ready = count == SOCKET_ERROR ? 0 : *next++;
    if (set == nullptr || count == SOCKET_ERROR) continue;
    set->fd_count = ready;
    std::copy_n(next, ready, sockets_of(set));
    next += static_cast<ptrdiff_t>(ready);
  }
  return count;
}

int WSAAPI WSAPoll(WSAPOLLFD* list, ULONG count, int timeout_ms) {
  if (list == nullptr) return fail(WSAEFAULT);
  const std::span items(list, count);
  std::array<std::vector<SOCKET>, 3> sets{{{0}, {0}, {0}}};  // laid out as fd_sets: element 0 is the count
  const std::array<int, 3> bits{POLLRDNORM, POLLWRNORM, POLLERR | POLLHUP};
  int found = 0;
  for (WSAPOLLFD& item : items) {
    const std::lock_guard lock(sockets().mutex);
    item.revents = find_socket(item.fd) == nullptr ? POLLNVAL : 0;
    found += item.revents != 0 && static_cast<intptr_t>(item.fd) >= 0 ? 1 : 0;
    for (size_t i = 0; i < sets.size() && item.revents == 0; ++i) {
      if (((item.events | POLLERR) & bits[i]) != 0) sets[i].push_back(item.fd);
    }
  }
  const auto set = [&](size_t i) {
    sets[i].front() = sets[i].size() - 1;
    return reinterpret_cast<fd_set*>(sets[i].data());
  };
  TIMEVAL timeout = found > 0 ? TIMEVAL() : TIMEVAL{timeout_ms / 1000, timeout_ms % 1000 * 1000};
  if (dll::select(0, set(0), set(1), set(2), timeout_ms < 0 && found == 0 ? nullptr : &timeout) ==
      SOCKET_ERROR)
    return SOCKET_ERROR;
  for (WSAPOLLFD& item : items) {
    const short before = item.revents;
    for (size_t i = 0; i < sets.size(); ++i) {
      const auto ready = std::span(sets[i]).subspan(1, static_cast<u_int>(sets[i].front()));
      if (std::ranges::count(ready, item.fd) > 0) item.revents = static_cast<short>(item.revents | bits[i]);
    }
    found += item.revents != before ? 1 : 0;
  }
  return found;
}

int WSAAPI WSAEventSelect(SOCKET s, WSAEVENT event, long events) {
  return BrokerCall(SocketOp::kEventSelect, s, {os::number_of(event), events}).run_if_started();
}

int WSAAPI WSAAsyncSelect(SOCKET s, HWND window, u_int message, long events) {
  return BrokerCall(SocketOp::kAsyncSelect, s, {os::number_of(window), message, events}).run_if_started();
}

// Resets the event before reading, so that a network event in between is not missed.
int WSAAPI WSAEnumNetworkEvents(SOCKET s, WSAEVENT event, WSANETWORKEVENTS* events) {
  if (const std::lock_guard lock(sockets().mutex); find_socket(s) == nullptr) return SOCKET_ERROR;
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
  this_thread().mailbox.box->cancelled = 1;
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
