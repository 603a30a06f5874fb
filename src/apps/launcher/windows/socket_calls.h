// What the files that serve socket calls share. SocketOp (windows_ipc/socket_op.h) lists each call's
// arguments.
#pragma once

#include "apps/launcher/windows/broker_client.h"

namespace relan::windows {

// Returns librelan's id for the game's handle, or zero, which librelan rejects as not a socket.
relan_SOCKET id_for(const BrokerClient& game, uint32_t handle);
// Like librelan::plain_socket_call(), but `body` also gets the SharedSocket of the request's handle.
int shared_socket_call(const BrokerRequest& request,
                       const std::function<int(SharedSocket&, librelan::SocketHandle&)>& body);
// Sets the socket's WSAEventSelect() or WSAAsyncSelect(). Hold librelan::LibraryLock.
void subscribe(SharedSocket& socket, const BrokerClient& game, uint32_t handle,
               SharedSocket::Subscription subscription);
// Serves the calls from SocketOp::kSelect on.
int serve_wait_call(BrokerRequest& request, relan_SOCKET s);

}  // namespace relan::windows
