// Serves the socket calls that relan's DLL forwards from a game, by calling librelan. SocketOp
// (windows_ipc/socket_op.h) lists each call's arguments.
#include "apps/launcher/windows/broker_client.h"

namespace relan::windows {
namespace {

using librelan::LibraryLock;
using winsock::WinsockSocket;

// Returns librelan's id for the game's handle, or zero, which librelan rejects as not a socket.
relan_SOCKET id_for(const BrokerClient& game, uint32_t handle) {
  const LibraryLock locked;
  const auto found = game.sockets.find(handle);
  return found == game.sockets.end() ? 0 : found->second.id;
}

relan_sockaddr* address_in(const BrokerRequest& request) {
  return reinterpret_cast<relan_sockaddr*>(request.name.bytes);
}

// Subscribes `on_event` to FD_* `events` (the low 10 bits). An accepted socket inherits its listener's
// callback, with the wrong handle. The id check mutes the inherited callback until accept() replaces it.
int watch(BrokerClient& game, uint32_t handle, int32_t events, const BrokerClient::Notify& on_event) {
  return librelan::plain_socket_call(id_for(game, handle), [&](librelan::SocketHandle& open) -> int {
    if ((events & ~0x3FF) != 0 || (events != 0 && !on_event)) return RELAN_WSAEINVAL;
    const relan_SOCKET id = open.socket->id;
    game.sockets[handle] = {id, game.sockets[handle].wanted, events, on_event};
    open.socket->watch({events, [=](const WinsockSocket& socket, int32_t event, int error) {
                          if (socket.id == id) on_event(handle, event, error);
                        }});
    return 0;
  });
}

int register_socket(BrokerClient& game, uint32_t handle, relan_SOCKET id) {
  if (id == RELAN_INVALID_SOCKET) return RELAN_SOCKET_ERROR;
  relan_SOCKET replaced = id;  // closed below; stays the new socket if the process has exited
  if (const LibraryLock locked; !game.exited) replaced = std::exchange(game.sockets[handle], {id}).id;
  if (replaced != 0) relan_closesocket(replaced);
  return 0;
}

// Only negotiates the version: the DLL keeps each process's WSAStartup() count.
int start_up(BrokerRequest& request) {
  relan_WSAData data{};
  const int error = relan_WSAStartup(static_cast<uint16_t>(request.args[0]), &data);
  request.args = {data.wVersion, data.wHighVersion, data.iMaxSockets, data.iMaxUdpDg};
  return error != 0 ? error : relan_WSACleanup();
}

int accept(BrokerRequest& request, relan_SOCKET s) {
  BrokerClient& game = request.game;
  if (register_socket(game, request.word(0), relan_accept(s, address_in(request), &request.name.size)) != 0)
    return RELAN_SOCKET_ERROR;
  BrokerClient::ProxiedSocket listener;
  if (const LibraryLock locked; game.sockets.contains(request.handle))
    listener = game.sockets[request.handle];
  if (listener.events != 0) watch(game, request.word(0), listener.events, listener.on_event);
  return 0;
}

int close(const BrokerRequest& request, relan_SOCKET s) {
  if (relan_closesocket(s) != 0) return RELAN_SOCKET_ERROR;
  const LibraryLock locked;
  request.game.sockets.erase(request.handle);
  return 0;
}

// Data that is too large for the mailbox is read from the game's memory, into `whole`.
int send(const BrokerRequest& request, relan_SOCKET s) {
  std::string whole(std::min<size_t>(request.word(1), WinsockSocket::kMaxSend), 0);
  const uintptr_t place = uintptr_t{request.word(3)} << 32 | request.word(2);
  if (!whole.empty() && ReadProcessMemory(request.game.process(), os::handle_from(place), whole.data(),
                                          whole.size(), nullptr) == 0)
    return failure(RELAN_WSAEFAULT);
  return relan_sendto(s, whole.empty() ? request.data.bytes : whole.data(),
                      whole.empty() ? request.data.size : static_cast<int>(whole.size()), request.args[0],
                      address_in(request), request.name.size);
}

// On WSAEMSGSIZE, the whole buffer holds the truncated datagram.
int receive(BrokerRequest& request, relan_SOCKET s) {
  const int size = relan_recvfrom(s, request.data.bytes, request.data.size, request.args[0],
                                  address_in(request), &request.name.size);
  if (size >= 0 || relan_WSAGetLastError() != RELAN_WSAEMSGSIZE) request.data.size = std::max(size, 0);
  return size;
}

int select(BrokerRequest& request) {
  std::vector<uint32_t> packed_sets(request.data.space().size() / 4);
  std::memcpy(packed_sets.data(), request.data.bytes, packed_sets.size() * 4);
  std::array<std::vector<uint32_t>, 3> sets;
  std::map<relan_SOCKET, uint32_t> handles;
  std::span rest(packed_sets);
  for (std::vector<uint32_t>& set : sets) {
    if (rest.empty() || rest.front() >= rest.size()) return failure(RELAN_WSAEINVAL);
    set = {rest.front()};
    for (const uint32_t handle : rest.subspan(1, rest.front()))
      handles[set.emplace_back(id_for(request.game, handle))] = handle;
    rest = rest.subspan(set.size());
  }
  const auto set = [&](size_t place) { return reinterpret_cast<relan_fd_set*>(sets[place].data()); };
  const relan_timeval timeout{request.args[0], request.args[1]};
  const int count = relan_select(0, set(0), set(1), set(2), request.args[2] != 0 ? &timeout : nullptr);
  packed_sets.clear();
  for (const std::vector<uint32_t>& ready : sets) {
    packed_sets.push_back(ready.front());
    for (const relan_SOCKET id : std::span(ready).subspan(1, ready.front()))
      packed_sets.push_back(handles[id]);
  }
  request.data.fill(librelan::view_of(packed_sets.data(), packed_sets.size() * 4));
  return count;
}

int select_event(const BrokerRequest& request) {
  const std::shared_ptr<void> event = request.game.duplicate_handle(request.word(0));
  const auto on_event = [event](uint32_t /*handle*/, int32_t /*event*/, int /*error*/) {
    SetEvent(event.get());
  };
  return watch(request.game, request.handle, request.args[1], event ? on_event : BrokerClient::Notify());
}

int select_window(const BrokerRequest& request) {
  auto* const window = static_cast<HWND>(os::handle_from(request.word(0)));
  const auto on_event = [window, message = request.word(1)](uint32_t handle, int32_t event, int error) {
    PostMessageW(window, message, handle, error << 16 | event);
  };
  return watch(request.game, request.handle, request.args[2],
               IsWindow(window) != 0 ? on_event : BrokerClient::Notify());
}

int watch_once(const BrokerRequest& request, relan_SOCKET s) {
  return librelan::plain_socket_call(s, [&](librelan::SocketHandle& /*open*/) {
    request.game.sockets[request.handle].wanted = request.args[0];
    return 0;
  });
}

int wait_ready(BrokerRequest& request) {
  std::vector<uint32_t> ready;
  const auto attempt = [&] {
    for (auto& [handle, own] : request.game.sockets) {
      const auto open = own.wanted != 0 ? librelan::handles().find<librelan::SocketHandle>(own.id) : nullptr;
      if (!open) continue;
      const WinsockSocket::Readiness is = open->socket->readiness();
      const int32_t events = (is.read ? kReadable : 0) | (is.write ? kWritable : 0);
      if ((events & own.wanted) == 0 && !open->socket->has_failed()) continue;
      own.wanted = 0;
      ready.push_back(handle);
    }
    return !ready.empty() || request.game.exited;
  };
  librelan::wsa_call(0, [&] { return librelan::block(attempt, kNever); });
  return request.data.fill(librelan::view_of(ready.data(), ready.size() * 4)) ? 0 : failure(RELAN_WSAEFAULT);
}

int control(BrokerRequest& request, relan_SOCKET s) {
  uint32_t size = 0;
  const int result = relan_WSAIoctl(
      s, request.word(0), request.name.bytes, static_cast<uint32_t>(request.name.space().size()),
      request.data.bytes, static_cast<uint32_t>(request.data.space().size()), &size, nullptr, nullptr);
  request.data.size = static_cast<int>(size);
  return result;
}

}  // namespace

int serve_socket_call(BrokerRequest& request) {
  const relan_SOCKET s = id_for(request.game, request.handle);
  auto& [first, second, third, fourth] = request.args;
  BrokerRequest::Buffer& data = request.data;
  switch (request.op<SocketOp>()) {
    using enum SocketOp;
    case kCleanUp: close_sockets(request.game); return 0;
    case kStartUp: return start_up(request);
    case kSocket: return register_socket(request.game, request.handle, relan_socket(first, second, third));
    case kClose: return close(request, s);
    case kBind: return relan_bind(s, address_in(request), request.name.size);
    case kListen: return relan_listen(s, first);
    case kAccept: return accept(request, s);
    case kConnect: return relan_connect(s, address_in(request), request.name.size);
    case kConnectResult:
      return librelan::plain_socket_call(s, [](auto& open) { return open.socket->connect_result(); });
    case kShutdown: return relan_shutdown(s, first);
    case kLocalName: return relan_getsockname(s, address_in(request), &request.name.size);
    case kPeerName: return relan_getpeername(s, address_in(request), &request.name.size);
    case kGetOption: return relan_getsockopt(s, first, second, data.bytes, &data.size);
    case kSetOption: return relan_setsockopt(s, first, second, data.bytes, data.size);
    case kIoctlSocket: return relan_ioctlsocket(s, request.word(0), reinterpret_cast<uint32_t*>(data.bytes));
    case kIoctl: return control(request, s);
    case kSend: return send(request, s);
    case kReceive: return receive(request, s);
    case kSelect: return select(request);
    case kEventSelect: return select_event(request);
    case kAsyncSelect: return select_window(request);
    case kEnumEvents:
      return relan_WSAEnumNetworkEvents(s, nullptr, reinterpret_cast<relan_WSANETWORKEVENTS*>(data.bytes));
    case kWatch: return watch_once(request, s);
    default: return wait_ready(request);
  }
}

// Ignores SO_LINGER, as WSACleanup() does.
void close_sockets(BrokerClient& game) {
  librelan::wsa_call(0, [&] {
    for (const auto& [handle, own] : std::exchange(game.sockets, {})) librelan::handles().close(own.id);
  });
}

}  // namespace relan::windows
