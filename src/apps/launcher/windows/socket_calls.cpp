// A game's calls on sockets, passed on to the library's.
#include "apps/launcher/windows/client.h"

namespace relan::windows {
namespace {

using librelan::Locked;
using winsock::Socket;

// Zero is no socket to the library.
relan_SOCKET id_for(const Client& client, uint32_t handle) {
  const Locked locked;
  const auto found = client.sockets.find(handle);
  return found == client.sockets.end() ? 0 : found->second.id;
}

relan_sockaddr* address_in(const Request& request) {
  return reinterpret_cast<relan_sockaddr*>(request.name.bytes);
}

// An accepted socket inherits the library's watcher, and is told of only once it has a handle and one of its
// own.
int watch(Client& client, uint32_t handle, int32_t events, const decltype(Client::OpenSocket::tell)& tell) {
  return librelan::plain_socket_call(id_for(client, handle), [&](librelan::OpenSocket& open) -> int {
    if ((events & ~0x3FF) != 0 || (events != 0 && !tell)) return RELAN_WSAEINVAL;
    const relan_SOCKET id = open.socket->id;
    client.sockets[handle] = {id, client.sockets[handle].wanted, events, tell};
    open.socket->watch({events, [=](const Socket& socket, int32_t event, int error) {
                          if (socket.id == id) tell(handle, event, error);
                        }});
    return 0;
  });
}

int keep(Client& client, uint32_t handle, relan_SOCKET id) {
  if (id == RELAN_INVALID_SOCKET) return RELAN_SOCKET_ERROR;
  relan_SOCKET replaced = id;
  if (const Locked locked; !client.gone) replaced = std::exchange(client.sockets[handle], {id}).id;
  if (replaced != 0) relan_closesocket(replaced);
  return 0;
}

// Each process counts its own.
int start_up(Request& request) {
  relan_WSAData data{};
  const int error = relan_WSAStartup(static_cast<uint16_t>(request.numbers[0]), &data);
  request.numbers = {data.wVersion, data.wHighVersion, data.iMaxSockets, data.iMaxUdpDg};
  return error != 0 ? error : relan_WSACleanup();
}

int accept(Request& request, relan_SOCKET s) {
  Client& client = request.client;
  if (keep(client, request.word(0), relan_accept(s, address_in(request), &request.name.size)) != 0)
    return RELAN_SOCKET_ERROR;
  Client::OpenSocket listener;
  if (const Locked locked; client.sockets.contains(request.handle)) listener = client.sockets[request.handle];
  if (listener.events != 0) watch(client, request.word(0), listener.events, listener.tell);
  return 0;
}

int close(const Request& request, relan_SOCKET s) {
  if (relan_closesocket(s) != 0) return RELAN_SOCKET_ERROR;
  const Locked locked;
  request.client.sockets.erase(request.handle);
  return 0;
}

int send(const Request& request, relan_SOCKET s) {
  std::string whole(std::min<size_t>(request.word(1), Socket::kMaxSend), 0);
  const uintptr_t place = uintptr_t{request.word(3)} << 32 | request.word(2);
  if (!whole.empty() && ReadProcessMemory(request.client.process(), os::handle_from(place), whole.data(),
                                          whole.size(), nullptr) == 0)
    return failure(RELAN_WSAEFAULT);
  return relan_sendto(s, whole.empty() ? request.data.bytes : whole.data(),
                      whole.empty() ? request.data.size : static_cast<int>(whole.size()), request.numbers[0],
                      address_in(request), request.name.size);
}

// With WSAEMSGSIZE the buffer is full.
int receive(Request& request, relan_SOCKET s) {
  const int size = relan_recvfrom(s, request.data.bytes, request.data.size, request.numbers[0],
                                  address_in(request), &request.name.size);
  if (size >= 0 || relan_WSAGetLastError() != RELAN_WSAEMSGSIZE) request.data.size = std::max(size, 0);
  return size;
}

int select(Request& request) {
  std::vector<uint32_t> given(request.data.space().size() / 4);
  std::memcpy(given.data(), request.data.bytes, given.size() * 4);
  std::array<std::vector<uint32_t>, 3> sets;
  std::map<relan_SOCKET, uint32_t> handles;
  std::span rest(given);
  for (std::vector<uint32_t>& set : sets) {
    if (rest.empty() || rest.front() >= rest.size()) return failure(RELAN_WSAEINVAL);
    set = {rest.front()};
    for (const uint32_t handle : rest.subspan(1, rest.front()))
      handles[set.emplace_back(id_for(request.client, handle))] = handle;
    rest = rest.subspan(set.size());
  }
  const auto set = [&](size_t place) { return reinterpret_cast<relan_fd_set*>(sets[place].data()); };
  const relan_timeval timeout{request.numbers[0], request.numbers[1]};
  const int count = relan_select(0, set(0), set(1), set(2), request.numbers[2] != 0 ? &timeout : nullptr);
  given.clear();
  for (const std::vector<uint32_t>& ready : sets) {
    given.push_back(ready.front());
    for (const relan_SOCKET id : std::span(ready).subspan(1, ready.front())) given.push_back(handles[id]);
  }
  request.data.fill(librelan::view_of(given.data(), given.size() * 4));
  return count;
}

int select_event(const Request& request) {
  const std::shared_ptr<void> event = request.client.borrow(request.word(0));
  const auto tell = [event](uint32_t /*handle*/, int32_t /*event*/, int /*error*/) { SetEvent(event.get()); };
  return watch(request.client, request.handle, request.numbers[1],
               event ? tell : decltype(Client::OpenSocket::tell)());
}

int select_window(const Request& request) {
  auto* const window = static_cast<HWND>(os::handle_from(request.word(0)));
  const auto tell = [window, message = request.word(1)](uint32_t handle, int32_t event, int error) {
    PostMessageW(window, message, handle, error << 16 | event);
  };
  return watch(request.client, request.handle, request.numbers[2],
               IsWindow(window) != 0 ? tell : decltype(Client::OpenSocket::tell)());
}

int want(const Request& request, relan_SOCKET s) {
  return librelan::plain_socket_call(s, [&](librelan::OpenSocket& /*open*/) {
    request.client.sockets[request.handle].wanted = request.numbers[0];
    return 0;
  });
}

int await(Request& request) {
  std::vector<uint32_t> ready;
  const auto attempt = [&] {
    for (auto& [handle, own] : request.client.sockets) {
      const auto open =
          own.wanted != 0 ? librelan::runtime().handles().find<librelan::OpenSocket>(own.id) : nullptr;
      const Socket::Readiness is = open ? open->socket->readiness() : Socket::Readiness();
      const bool broken = open && open->socket->has_failed();
      if (!broken && ((is.read ? kReadable : 0) & own.wanted) == 0 &&
          ((is.write ? kWritable : 0) & own.wanted) == 0)
        continue;
      own.wanted = 0;
      ready.push_back(handle);
    }
    return !ready.empty() || request.client.gone;
  };
  librelan::wsa_call(0, [&] { return librelan::block(attempt, kNever); });
  return request.data.fill(librelan::view_of(ready.data(), ready.size() * 4)) ? 0 : failure(RELAN_WSAEFAULT);
}

int control(Request& request, relan_SOCKET s) {
  uint32_t size = 0;
  const int result = relan_WSAIoctl(
      s, request.word(0), request.name.bytes, static_cast<uint32_t>(request.name.space().size()),
      request.data.bytes, static_cast<uint32_t>(request.data.space().size()), &size, nullptr, nullptr);
  request.data.size = static_cast<int>(size);
  return result;
}

}  // namespace

int serve_socket_call(Request& request) {
  const relan_SOCKET s = id_for(request.client, request.handle);
  auto& [first, second, third, fourth] = request.numbers;
  Request::Buffer& data = request.data;
  switch (request.op) {
    case Op::kCleanUp: close_sockets(request.client); return 0;
    case Op::kStartUp: return start_up(request);
    case Op::kSocket: return keep(request.client, request.handle, relan_socket(first, second, third));
    case Op::kClose: return close(request, s);
    case Op::kBind: return relan_bind(s, address_in(request), request.name.size);
    case Op::kListen: return relan_listen(s, first);
    case Op::kAccept: return accept(request, s);
    case Op::kConnect: return relan_connect(s, address_in(request), request.name.size);
    case Op::kConnectResult:
      return librelan::plain_socket_call(s, [](auto& open) { return open.socket->connect_result(); });
    case Op::kShutdown: return relan_shutdown(s, first);
    case Op::kLocalName: return relan_getsockname(s, address_in(request), &request.name.size);
    case Op::kPeerName: return relan_getpeername(s, address_in(request), &request.name.size);
    case Op::kGetOption: return relan_getsockopt(s, first, second, data.bytes, &data.size);
    case Op::kSetOption: return relan_setsockopt(s, first, second, data.bytes, data.size);
    case Op::kIoctlSocket:
      return relan_ioctlsocket(s, request.word(0), reinterpret_cast<uint32_t*>(data.bytes));
    case Op::kIoctl: return control(request, s);
    case Op::kSend: return send(request, s);
    case Op::kReceive: return receive(request, s);
    case Op::kSelect: return select(request);
    case Op::kEventSelect: return select_event(request);
    case Op::kAsyncSelect: return select_window(request);
    case Op::kEnumEvents:
      return relan_WSAEnumNetworkEvents(s, nullptr, reinterpret_cast<relan_WSANETWORKEVENTS*>(data.bytes));
    case Op::kWant: return want(request, s);
    default: return await(request);
  }
}

// Without lingering, as at WSACleanup().
void close_sockets(Client& client) {
  librelan::wsa_call(0, [&] {
    for (const auto& [handle, own] : std::exchange(client.sockets, {}))
      librelan::runtime().handles().close(own.id);
    return 0;
  });
}

}  // namespace relan::windows
