#include "apps/launcher/linux/socket_forwarder.h"

#include <sys/un.h>

#include <cstring>

namespace relan::launcher {
namespace {

// A Unix server takes a forwarded connection as ours. Only under root can a game switch to another user.
bool is_another_user(int client) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool has_peer = getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid != 0;
  return has_peer && peer.uid != geteuid();
}

}  // namespace

StreamAddress::StreamAddress(const os::SocketAddress& address) : size_(address.size()) {
  std::memcpy(&storage_, address.get(), size_);
}

StreamAddress::StreamAddress(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.copy(address.sun_path, sizeof address.sun_path) == path.size())
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  std::memcpy(&storage_, &address, sizeof address);
}

bool listen_at(int socket, const StreamAddress& address) {
  return bind(socket, address.get(), address.size()) == 0 && listen(socket, SOMAXCONN) == 0;
}

SocketForwarder::SocketForwarder(os::EventLoop& loop, os::Fd listener, Handlers handlers)
    : loop_(loop),
      listener_(std::move(listener)),
      handlers_(std::move(handlers)),
      watch_(loop, [this](uint32_t) { accept(); }) {
  watch_.set(listener_.get(), POLLIN);
}

void SocketForwarder::accept() {
  os::Fd client = os::accept_from(listener_.get());
  // With no free descriptor the listener stays readable, and the loop would spin.
  if (!client && (errno == EMFILE || errno == ENFILE)) watch_.stop();
  if (!client || is_another_user(client.get())) return;
  const auto connection = connections_.emplace(connections_.end());
  if (connections_.size() == kMaxConnections) watch_.stop();
  connection->untried = handlers_.targets(client.get());
  connection->client = std::move(client);
  connection->connecting.emplace(loop_, [this, connection](uint32_t) { finish_connecting(connection); });
  try_next_target(connection);
}

void SocketForwarder::try_next_target(Place connection) {
  while (!connection->untried.empty()) {
    const StreamAddress target = connection->untried.front();
    connection->untried.erase(connection->untried.begin());
    connection->server = os::make_socket(target.family(), SOCK_STREAM);
    const int server = connection->server.get();
    if (connect(server, target.get(), target.size()) == 0 || errno == EINPROGRESS)
      return connection->connecting->set(server, POLLOUT);
  }
  os::set_option(connection->client.get(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1});
  handlers_.failed();
  remove(connection);
}

void SocketForwarder::finish_connecting(Place connection) {
  connection->connecting->stop();
  if (os::take_error(connection->server.get()) != 0) return try_next_target(connection);
  connection->splice.emplace(loop_, std::move(connection->client), std::move(connection->server),
                             [this, connection] { remove(connection); });
}

void SocketForwarder::remove(Place connection) {
  connections_.erase(connection);
  watch_.set(listener_.get(), POLLIN);
}

}  // namespace relan::launcher
