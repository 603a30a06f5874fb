// Implements select() and WSAPoll() of <relan/winsock.h>.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

using Readiness = WinsockSocket::Readiness;

// The set's array may be longer than relan_fd_set declares, since the game chooses FD_SETSIZE.
std::span<relan_SOCKET> sockets_of(const relan_fd_set* set) {
  if (set == nullptr) return {};
  return {&const_cast<relan_fd_set*>(set)->fd_count + 1, set->fd_count};  // NOLINT(*-const-cast): read only
}

// One set of select(). A game may pass the same set for several conditions.
struct Selection {
  relan_fd_set* set = nullptr;
  Readiness wanted;
  std::vector<relan_SOCKET> ready;
};

// A socket that another thread has closed counts as readable. Otherwise, returns WSAENOTSOCK for one.
int find_ready(Selection& selection) {
  const Readiness& wanted = selection.wanted;
  int error = 0;
  for (const relan_SOCKET s : sockets_of(selection.set)) {
    const auto open = handles().find<SocketHandle>(s);
    if (!open) error = RELAN_WSAENOTSOCK;
    const Readiness is = open ? open->socket->readiness() : Readiness{.read = true};
    const bool matches =
        (is.read && wanted.read) || (is.write && wanted.write) || (is.failed && wanted.failed);
    if (matches && std::ranges::count(selection.ready, s) == 0) selection.ready.push_back(s);
  }
  return error;
}

int check_arguments(std::span<const Selection> selections, const relan_timeval* timeout) {
  if (timeout != nullptr && (timeout->tv_sec < 0 || timeout->tv_usec < 0)) return RELAN_WSAEINVAL;
  size_t total = 0;
  for (const Selection& selection : selections) {
    if (sockets_of(selection.set).size() > HandleTable::kMaxHandles) return RELAN_WSAEINVAL;
    total += sockets_of(selection.set).size();
    for (const relan_SOCKET s : sockets_of(selection.set)) {
      if (!handles().find<SocketHandle>(s)) return RELAN_WSAENOTSOCK;
    }
  }
  return total == 0 ? RELAN_WSAEINVAL : 0;
}

Result<int> select(std::array<Selection, 3> selections, const relan_timeval* timeout) {
  if (const int error = check_arguments(selections, timeout); error != 0) return WsaError{error};
  Time deadline = kNever;
  if (timeout != nullptr)
    deadline = scheduler().now() + std::chrono::seconds(timeout->tv_sec) + Duration(timeout->tv_usec);

  int error = 0;
  size_t count = 0;
  const auto attempt = [&] {
    for (Selection& selection : selections) {
      error = std::max(error, find_ready(selection));
      count += selection.ready.size();
    }
    return error != 0 || count > 0;
  };
  const int interruption = block(attempt, deadline);
  if (interruption != 0 && interruption != RELAN_WSAETIMEDOUT) return WsaError{interruption};
  for (const Selection& selection : selections) {
    if (selection.set == nullptr) continue;
    selection.set->fd_count = static_cast<uint32_t>(selection.ready.size());
    std::ranges::copy(selection.ready, sockets_of(selection.set).begin());
  }
  if (count == 0) return WsaError{error};
  return static_cast<int>(count);
}

// An entry that is no socket gets POLLNVAL and does not count. A socket that is closed during the wait
// counts.
Result<int> poll(std::span<relan_pollfd> list, int timeout_ms) {
  std::vector<relan_pollfd*> valid;
  int asked = 0;
  for (relan_pollfd& entry : list) {
    entry.revents = 0;
    if (handles().find<SocketHandle>(entry.fd)) valid.push_back(&entry);
    if (entry.fd != RELAN_INVALID_SOCKET) asked |= entry.events;
  }
  if (!valid.empty() && (asked & ~(RELAN_POLLIN | RELAN_POLLOUT)) != 0) return WsaError{RELAN_WSAEINVAL};
  for (relan_pollfd& entry : list) entry.revents = RELAN_POLLNVAL;
  if (valid.empty()) return WsaError{RELAN_WSAENOTSOCK};
  int count = 0;
  const auto attempt = [&] {
    for (relan_pollfd* entry : valid) {
      const auto open = handles().find<SocketHandle>(entry->fd);
      const int wanted = entry->events | RELAN_POLLERR | RELAN_POLLHUP;
      entry->revents =
          static_cast<int16_t>(open ? open->socket->readiness().polled & wanted : RELAN_POLLNVAL);
      count += entry->revents != 0 ? 1 : 0;
    }
    return count > 0;
  };
  const int error =
      block(attempt, timeout_ms < 0 ? kNever : scheduler().after(static_cast<uint32_t>(timeout_ms)));
  if (error != 0 && error != RELAN_WSAETIMEDOUT) return WsaError{error};
  sys::this_thread().socket_error = 0;
  return count;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int relan_select(int /*ignored*/, relan_fd_set* read, relan_fd_set* write, relan_fd_set* except,
                 const relan_timeval* timeout) {
  return wsa_call<int>(RELAN_SOCKET_ERROR, [&] {
    auto result = select({{{read, {true, write == read, except == read}},
                           {write == read ? nullptr : write, {false, true, except == write}},
                           {except == read || except == write ? nullptr : except, {.failed = true}}}},
                         timeout);
    if (result.error != 0 && !started_host()) result.error = RELAN_WSANOTINITIALISED;
    return result;
  });
}

int relan_WSAPoll(relan_pollfd* list, uint32_t count, int timeout_ms) {
  return host_call<int>(RELAN_SOCKET_ERROR, [&](const auto& /*host*/) -> Result<int> {
    if (count == 0 || count > HandleTable::kMaxHandles) return WsaError{RELAN_WSAEINVAL};
    return list == nullptr ? WsaError{RELAN_WSAEFAULT} : poll({list, count}, timeout_ms);
  });
}

int relan_WSAFDIsSet(relan_SOCKET s, const relan_fd_set* set) {
  return std::ranges::count(sockets_of(set), s) > 0 ? 1 : 0;
}
