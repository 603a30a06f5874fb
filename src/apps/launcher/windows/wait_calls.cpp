// Serves the calls with which a game waits for its sockets: select(), WSAPoll(), events and window messages.
#include "apps/launcher/windows/socket_calls.h"

namespace relan::windows {
namespace {

template <typename Value>
std::vector<Value> copy_array(ByteView bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  std::ranges::copy(bytes.first(values.size() * sizeof(Value)), reinterpret_cast<uint8_t*>(values.data()));
  return values;
}

template <typename Value>
bool fill_array(BrokerRequest::Buffer& buffer, const std::vector<Value>& values) {
  return buffer.fill(librelan::view_of(values.data(), values.size() * sizeof(Value)));
}

// The handles of one socket all stay in a set, or all leave it.
int select_sets(BrokerRequest& request) {
  const auto words = copy_array<uint32_t>(request.data.space());
  std::vector<std::span<const uint32_t>> handles;
  std::vector<std::vector<uint32_t>> asked;  // each is a count and then librelan's ids
  for (std::span rest(words); !rest.empty() && asked.size() < 3; rest = rest.subspan(asked.back().size())) {
    if (rest.front() >= rest.size()) return failure(RELAN_WSAEINVAL);
    asked.push_back({rest.front()});
    for (const uint32_t handle : handles.emplace_back(rest.subspan(1, rest.front())))
      asked.back().push_back(id_for(request.game, handle));
  }
  auto sets = asked;
  const auto set = [&](int shift) {
    const size_t position = request.word(3) >> shift & 0xFF;
    return position < sets.size() ? reinterpret_cast<relan_fd_set*>(sets[position].data()) : nullptr;
  };
  const relan_timeval timeout{request.args[0], request.args[1]};
  const int result = relan_select(0, set(0), set(8), set(16), request.args[2] != 0 ? &timeout : nullptr);
  if (result == RELAN_SOCKET_ERROR && sets == asked) return result;
  std::vector<uint32_t> reply;
  for (size_t i = 0; i < sets.size(); ++i) {
    const auto ready = std::span(sets[i]).subspan(1, sets[i].front());
    const size_t count_at = reply.size();
    reply.push_back(0);
    for (size_t j = 0; j < handles[i].size(); ++j) {
      const bool is_new = std::ranges::count(std::span(reply).subspan(count_at + 1), handles[i][j]) == 0;
      if (is_new && std::ranges::count(ready, asked[i][j + 1]) > 0) reply.push_back(handles[i][j]);
    }
    reply[count_at] = static_cast<uint32_t>(reply.size() - count_at - 1);
  }
  fill_array(request.data, reply);
  return result == RELAN_SOCKET_ERROR ? result : static_cast<int>(reply.size() - sets.size());
}

int poll_list(BrokerRequest& request) {
  auto list = copy_array<relan_pollfd>(request.data.space());
  for (relan_pollfd& entry : list) {
    if (entry.fd != RELAN_INVALID_SOCKET) entry.fd = id_for(request.game, entry.fd);
  }
  const int result = relan_WSAPoll(list.data(), static_cast<uint32_t>(list.size()), request.args[0]);
  fill_array(request.data, list);
  return result;
}

int change_subscription(const BrokerRequest& request, const SharedSocket::Subscription& wanted) {
  return shared_socket_call(request, [&](SharedSocket& socket, librelan::SocketHandle& /*open*/) -> int {
    if ((wanted.events & ~FD_ALL_EVENTS) != 0 || (wanted.events != 0 && !wanted.notify))
      return RELAN_WSAEINVAL;
    subscribe(socket, request.game, request.handle, wanted);
    return 0;
  });
}

int select_event(const BrokerRequest& request) {
  const std::shared_ptr<void> event = request.game.duplicate_handle(request.word(0));
  const auto notify = [event](uint32_t /*handle*/, int32_t /*event*/, int /*error*/) {
    SetEvent(event.get());
  };
  return change_subscription(request, {request.args[1], event ? notify : SharedSocket::Notify()});
}

int select_window(const BrokerRequest& request) {
  auto* const window = static_cast<HWND>(os::handle_from(request.word(0)));
  const auto notify = [window, message = request.word(1)](uint32_t handle, int32_t event, int error) {
    PostMessageW(window, message, handle, error << 16 | event);
  };
  return change_subscription(
      request,
      {request.args[2], IsWindow(window) != 0 ? notify : SharedSocket::Notify(), /*posts_messages=*/true});
}

int32_t conditions_of(winsock::WinsockSocket& socket) {
  const winsock::WinsockSocket::Readiness is = socket.readiness();
  return (is.read ? kReadable : 0) | ((is.polled & RELAN_POLLWRNORM) != 0 ? kWritable : 0) |
         ((is.polled & (RELAN_POLLRDBAND | RELAN_POLLHUP)) != 0 ? kUrgent : 0) |
         (socket.has_address_changed() ? kAddressChanged : 0);
}

int watch_conditions(const BrokerRequest& request) {
  return shared_socket_call(request, [&](SharedSocket& /*socket*/, librelan::SocketHandle& open) {
    request.game.sockets.by_handle[request.handle].wanted = request.args[0];
    open.socket->has_overlapped_read = (request.args[0] & (kReadable | kUrgent)) != 0;
    return 0;
  });
}

int wait_ready(BrokerRequest& request) {
  std::vector<uint32_t> ready;
  const auto attempt = [&] {
    for (auto& [handle, entry] : request.game.sockets.by_handle) {
      if (entry.wanted == 0) continue;
      const auto open = librelan::handles().find<librelan::SocketHandle>(entry.socket->id);
      if (!open || (conditions_of(*open->socket) & entry.wanted) == 0) continue;
      entry.wanted = 0;
      ready.push_back(handle);
    }
    return !ready.empty() || request.game.exited;
  };
  librelan::wsa_call(0, [&] { return librelan::block(attempt, kNever); });
  return fill_array(request.data, ready) ? 0 : failure(RELAN_WSAEFAULT);
}

}  // namespace

// An accepted socket first inherits its listener's callback, with the wrong handle. The check of the id mutes
// that callback until the accepted socket gets its own.
void subscribe(SharedSocket& socket, const BrokerClient& game, uint32_t handle,
               SharedSocket::Subscription subscription) {
  socket.subscriber = {&game.sockets, handle};
  socket.subscription = std::move(subscription);
  const auto notify = [id = socket.id, handle, own = socket.subscription.notify](
                          const winsock::WinsockSocket& source, int32_t event, int error) {
    if (source.id == id) own(handle, event, error);
  };
  if (const auto open = librelan::handles().find<librelan::SocketHandle>(socket.id))
    open->socket->watch({socket.subscription.events, notify, socket.subscription.posts_messages});
}

int serve_wait_call(BrokerRequest& request, relan_SOCKET s) {
  switch (request.op<SocketOp>()) {
    using enum SocketOp;
    case kSelect: return select_sets(request);
    case kPoll: return poll_list(request);
    case kEventSelect: return select_event(request);
    case kAsyncSelect: return select_window(request);
    case kEnumEvents:
      if (request.data.space().size() < sizeof(relan_WSANETWORKEVENTS)) request.data.bytes = nullptr;
      return relan_WSAEnumNetworkEvents(s, nullptr,
                                        reinterpret_cast<relan_WSANETWORKEVENTS*>(request.data.bytes));
    case kWatch: return watch_conditions(request);
    case kWaitReady: return wait_ready(request);
    default:
      return librelan::socket_call(s, [](auto& open) {
        return conditions_of(*open.socket) | (open.socket->nonblocking ? kNonblocking : 0);
      });
  }
}

}  // namespace relan::windows
