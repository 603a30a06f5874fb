// Serves the socket calls that relan's DLL forwards from a game, by calling librelan.
#include "apps/launcher/windows/socket_calls.h"

#include <ranges>

namespace relan::windows {
namespace {

using librelan::plain_socket_call;
using librelan::SocketHandle;
using winsock::WinsockSocket;

static_assert(kResumed == WinsockSocket::kResumed);

relan_sockaddr* address_in(const BrokerRequest::Buffer& buffer) {
  return reinterpret_cast<relan_sockaddr*>(buffer.bytes);
}

int describe_socket(BrokerRequest& request, const WinsockSocket& socket, bool is_overlapped) {
  constexpr std::array<int32_t, 3> kFamilies{RELAN_AF_INET, RELAN_AF_INET6, RELAN_AF_IPX};
  constexpr std::array<int32_t, 5> kNumbers{RELAN_IPPROTO_UDP, RELAN_IPPROTO_TCP, RELAN_NSPROTO_IPX,
                                            RELAN_NSPROTO_SPX, RELAN_IPPROTO_ICMP};
  const SocketDescription description{
      socket.id, kFamilies.at(static_cast<size_t>(socket.family())), socket.kind().type,
      kNumbers.at(static_cast<size_t>(socket.protocol())) + socket.kind().ipx_type, is_overlapped ? 1 : 0};
  return request.data.fill(librelan::view_of(&description, sizeof description)) ? 0 : RELAN_WSAEFAULT;
}

// Gives librelan's new socket the game's `handle`. The socket gets the subscription of `listener`, if any.
int register_socket(BrokerRequest& request, uint32_t handle, relan_SOCKET id,
                    const std::function<const SharedSocket*()>& find_listener) {
  if (id == RELAN_INVALID_SOCKET) return RELAN_SOCKET_ERROR;
  return plain_socket_call(id, [&](SocketHandle& open) {
    const SharedSocket* listener = find_listener();
    const auto socket = std::make_shared<SharedSocket>(
        id, listener != nullptr ? listener->is_overlapped : request.args[3] != 0);
    if (listener != nullptr) subscribe(*socket, request.game, handle, listener->subscription);
    const int error = describe_socket(request, *open.socket, socket->is_overlapped);
    return error != 0 ? error : request.game.sockets.add(handle, socket);
  });
}

int list_handles(BrokerRequest& request) {
  std::vector<uint32_t> handles;
  const librelan::LibraryLock locked;
  std::ranges::copy(std::views::keys(request.game.sockets.by_handle), std::back_inserter(handles));
  return request.data.fill(librelan::view_of(handles.data(), handles.size() * 4)) ? 0
                                                                                  : failure(RELAN_WSAEFAULT);
}

int share(const BrokerRequest& request, relan_SOCKET s) {
  return plain_socket_call(s, [&](SocketHandle& /*open*/) -> int {
    ProcessSockets* const target = ProcessSockets::of(request.word(0));
    const auto socket = request.game.sockets.find(request.handle);
    return target == nullptr || !socket ? RELAN_WSAEINVAL : target->add(request.word(1), socket);
  });
}

// Only negotiates the version: the DLL keeps each process's WSAStartup() count.
int start_up(BrokerRequest& request) {
  relan_WSAData data{};
  const int error = relan_WSAStartup(static_cast<uint16_t>(request.args[0]), &data);
  request.args = {data.wVersion, data.wHighVersion, data.iMaxSockets, data.iMaxUdpDg};
  return error != 0 ? error : relan_WSACleanup();
}

int next_connection(BrokerRequest& request, relan_SOCKET s) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    return librelan::perform(open, kNever, [&](WinsockSocket& listener) -> int {
      const auto ends = listener.next_connection();
      if (ends.error != 0) return ends.error;
      const bool fits = write_name(listener.family(), ends.value.remote, request.name.space()) &&
                        write_name(listener.family(), ends.value.local, request.data.space());
      request.name.size = request.data.size = static_cast<int>(name_size(listener.family()));
      return fits ? 0 : RELAN_WSAEFAULT;
    });
  });
}

int accept_into(const BrokerRequest& request, relan_SOCKET s) {
  const relan_SOCKET other = id_for(request.game, request.word(0));
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    const auto acceptor = librelan::handles().find<SocketHandle>(other);
    return acceptor ? open.socket->accept_into(*acceptor->socket) : RELAN_WSAENOTSOCK;
  });
}

// The game may get the same handle for its next socket, so no message may name the handle any more.
void forget_handle(BrokerClient& game, uint32_t handle) {
  const auto entry = game.sockets.by_handle.extract(handle);
  if (!entry) return;
  SharedSocket& socket = *entry.mapped().socket;
  const auto open = librelan::handles().find<SocketHandle>(socket.id);
  if (!open) return;
  open->socket->has_overlapped_read = false;
  if (socket.subscription.posts_messages &&
      socket.subscriber == std::pair<const ProcessSockets*, uint32_t>(&game.sockets, handle))
    subscribe(socket, game, handle, {});
}

// Only the last handle closes the socket, and may wait for SO_LINGER.
int close(const BrokerRequest& request, relan_SOCKET s) {
  bool is_last = true;
  if (const librelan::LibraryLock locked; s != 0)
    is_last = request.game.sockets.find(request.handle).use_count() <= 2;
  if (is_last && relan_closesocket(s) != 0) return RELAN_SOCKET_ERROR;
  return librelan::wsa_call(0, [&] { forget_handle(request.game, request.handle); });
}

// Data that is too large for the mailbox is read from the game's memory, into `whole`.
int send(BrokerRequest& request, relan_SOCKET s) {
  std::string whole(std::min<size_t>(request.word(1), WinsockSocket::kMaxSend), 0);
  const uintptr_t place = uintptr_t{request.word(3)} << 32 | request.word(2);
  if (!whole.empty() && ReadProcessMemory(request.game.process(), os::handle_from(place), whole.data(),
                                          whole.size(), nullptr) == 0)
    return failure(RELAN_WSAEFAULT);
  const int sent = relan_sendto(s, whole.empty() ? request.data.bytes : whole.data(),
                                whole.empty() ? request.data.size : static_cast<int>(whole.size()),
                                request.args[0], address_in(request.name), request.name.size);
  const librelan::LibraryLock locked;
  const auto open = librelan::handles().find<SocketHandle>(s);
  request.args[0] = open && open->socket->options().send_buffer == 0 && open->socket->unsent() > 0 ? 1 : 0;
  return sent;
}

// On WSAEMSGSIZE, the whole buffer holds the truncated datagram.
int receive(BrokerRequest& request, relan_SOCKET s, relan_sockaddr* from, int* from_size,
            winsock::PacketInfo* info) {
  const int size = librelan::receive_from(s, request.data.bytes, request.data.size, request.args[0], from,
                                          from_size, info);
  if (size >= 0 || relan_WSAGetLastError() != RELAN_WSAEMSGSIZE) request.data.size = std::max(size, 0);
  return size;
}

int receive_message(BrokerRequest& request, relan_SOCKET s) {
  MessageHead head{.from_size = sizeof head.from};
  const int size =
      receive(request, s, reinterpret_cast<relan_sockaddr*>(&head.from), &head.from_size, &head.info);
  request.name.fill(librelan::view_of(&head, sizeof head));
  return size;
}

int control(BrokerRequest& request, relan_SOCKET s) {
  const uint32_t command = request.word(0);
  request.args[0] = -1;
  return plain_socket_call(s, [&](SocketHandle& open) {
    const auto result = librelan::control(open, command, request.name.space(), request.data.space());
    request.data.size = static_cast<int>(result.size.value_or(0));
    if (result.size) request.args[0] = request.data.size;
    return result.error;
  });
}

int own_names(BrokerRequest& request, relan_SOCKET s) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    request.args[0] = static_cast<int32_t>(name_size(open.socket->family()));
    return request.data.fill(open.socket->own_names()) ? 0 : RELAN_WSAEFAULT;
  });
}

}  // namespace

relan_SOCKET id_for(const BrokerClient& game, uint32_t handle) {
  const librelan::LibraryLock locked;
  const auto socket = game.sockets.find(handle);
  return socket ? socket->id : 0;
}

int shared_socket_call(const BrokerRequest& request,
                       const std::function<int(SharedSocket&, SocketHandle&)>& body) {
  return plain_socket_call(id_for(request.game, request.handle), [&](SocketHandle& open) -> int {
    const auto shared = request.game.sockets.find(request.handle);
    return shared ? body(*shared, open) : RELAN_WSAENOTSOCK;
  });
}

int serve_socket_call(BrokerRequest& request) {
  const relan_SOCKET s = id_for(request.game, request.handle);
  auto& [first, second, third, fourth] = request.args;
  BrokerRequest::Buffer& name = request.name;
  BrokerRequest::Buffer& data = request.data;
  switch (request.op<SocketOp>()) {
    using enum SocketOp;
    case kCleanUp: close_sockets(request.game); return 0;
    case kStartUp: return start_up(request);
    case kSocket:
      return register_socket(request, request.handle, relan_socket(first, second, third),
                             [] { return nullptr; });
    case kDescribe:
      return shared_socket_call(request, [&](const SharedSocket& shared, SocketHandle& open) {
        return describe_socket(request, *open.socket, shared.is_overlapped);
      });
    case kList: return list_handles(request);
    case kShare: return share(request, s);
    case kClose: return close(request, s);
    case kBind: return relan_bind(s, address_in(name), name.size);
    case kListen: return relan_listen(s, first);
    case kNextConnection: return next_connection(request, s);
    case kAccept:
      return register_socket(request, request.word(0), relan_accept(s, address_in(name), &name.size),
                             [&] { return request.game.sockets.find(request.handle).get(); });
    case kAcceptInto: return accept_into(request, s);
    case kConnect: return relan_connect(s, address_in(name), name.size);
    case kConnectResult:
      return plain_socket_call(s, [](auto& open) { return open.socket->connect_result(); });
    case kShutdown: return relan_shutdown(s, first);
    case kDisconnect: return plain_socket_call(s, [](auto& open) { return open.socket->disconnect(); });
    case kLocalName: return relan_getsockname(s, address_in(name), &name.size);
    case kPeerName: return relan_getpeername(s, address_in(name), &name.size);
    case kGetOption: return relan_getsockopt(s, first, second, data.bytes, &data.size);
    case kSetOption: return relan_setsockopt(s, first, second, data.bytes, data.size);
    case kIoctl: return control(request, s);
    case kOwnNames: return own_names(request, s);
    case kSend: return send(request, s);
    case kReceive:
      return receive(request, s, address_in(name), name.size < 0 ? nullptr : &name.size, nullptr);
    case kReceiveMessage: return receive_message(request, s);
    default: return serve_wait_call(request, s);
  }
}

}  // namespace relan::windows
