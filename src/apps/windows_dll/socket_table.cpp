// Implements sockets.h.
#include "apps/windows_dll/overlapped.h"

namespace relan::windows::dll {
namespace {

// The keys of SocketTable::open, under a mutex that no thread holds for long. CloseHandle() reads these, and
// may be called with any of the game's or the loader's locks held.
struct KnownHandles {
  RecursiveMutex mutex;
  std::set<SOCKET> handles;
};

KnownHandles& known_handles() {
  static auto* const instance = new KnownHandles;
  return *instance;
}

void set_known(SOCKET s, bool is_known) {
  const std::lock_guard lock(known_handles().mutex);
  if (is_known) known_handles().handles.insert(s);
  if (!is_known) known_handles().handles.erase(s);
}

void forget_handle(SOCKET s) {
  const auto node = sockets().open.extract(s);
  if (!node) return;
  set_known(s, false);
  SocketState& socket = *node.mapped();
  if (socket.handles.size() == 1) abort_overlapped(socket);
  socket.handles.erase(s);
  if (socket.handles.empty()) {
    sockets().by_id.erase(uint32_t{socket.id});
  } else if (socket.is_watched) {
    watch_conditions(socket);  // the closed handle may have been the watched one
  }
}

SocketState& enter_handle(SOCKET s, const SocketDescription& description) {
  const std::lock_guard lock(sockets().mutex);
  forget_handle(s);  // known only if the game closed the handle behind our hooks
  SocketState& socket = sockets().by_id.try_emplace(description.id, SocketState{description}).first->second;
  socket.handles.insert(s);
  sockets().open[s] = &socket;
  set_known(s, true);
  return socket;
}

SocketState* describe_and_enter(SOCKET s, BrokerCall call) {
  SocketDescription description{};
  int size = sizeof description;
  return call.data_out(&description, &size).run() == 0 ? &enter_handle(s, description) : nullptr;
}

}  // namespace

SocketTable& sockets() {
  static auto* const instance = new SocketTable;
  return *instance;
}

bool is_started() { return sockets().startups > 0 || fail(WSANOTINITIALISED, false); }

SocketState* find_socket(SOCKET s) {
  const auto found = sockets().open.find(s);
  if (found != sockets().open.end()) return found->second;
  return is_started() ? describe_and_enter(s, BrokerCall(SocketOp::kDescribe, s)) : nullptr;
}

bool is_socket(SOCKET s) {
  if (is_known_socket(s)) return true;
  const std::lock_guard lock(sockets().mutex);
  return find_socket(s) != nullptr;
}

bool is_known_socket(SOCKET s) {
  const std::lock_guard lock(known_handles().mutex);
  return known_handles().handles.contains(s);
}

// As on Windows, a child process inherits the handle unless the game says otherwise.
SOCKET add_socket(const std::function<BrokerCall(SOCKET)>& make) {
  if (!is_started()) return INVALID_SOCKET;
  SECURITY_ATTRIBUTES inheritable{.nLength = sizeof inheritable, .bInheritHandle = TRUE};
  const SOCKET s = os::number_of(CreateEventW(&inheritable, TRUE, FALSE, nullptr));
  if (s == 0) return fail(WSAENOBUFS, INVALID_SOCKET);
  if (describe_and_enter(s, make(s)) != nullptr) return s;
  CloseHandle(os::handle_from(s));
  return INVALID_SOCKET;
}

void add_inherited_sockets() {
  std::vector<uint32_t> handles(kMaxData / 4);
  int size = kMaxData;
  const std::lock_guard lock(sockets().mutex);
  if (BrokerCall(SocketOp::kList).data_out(handles.data(), &size).run() != 0) return;
  for (const uint32_t s : std::span(handles).first(static_cast<size_t>(size) / 4)) find_socket(s);
}

void remove_socket(SOCKET s) {
  const DWORD saved_error = GetLastError();
  const std::lock_guard lock(sockets().mutex);
  forget_handle(s);
  CloseHandle(os::handle_from(s));
  SetLastError(saved_error);
}

int close_socket(SOCKET s) {
  const int result = BrokerCall(SocketOp::kClose, s).run_if_started();
  if (result == 0 || (last_error() == WSAENETDOWN && is_known_socket(s))) remove_socket(s);
  return result;
}

}  // namespace relan::windows::dll
