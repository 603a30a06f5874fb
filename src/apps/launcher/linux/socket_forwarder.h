#pragma once

#include <list>

#include "apps/launcher/linux/socket_splice.h"
#include "platform/os/socket.h"

namespace relan::launcher {

// The address of a TCP socket or of a Unix stream socket.
class StreamAddress {
 public:
  explicit StreamAddress(const os::SocketAddress& address);
  // A `path` that starts with a NUL is abstract. The address of a path that is too long is invalid.
  explicit StreamAddress(std::string_view path);

  [[nodiscard]] int family() const { return storage_.ss_family; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

// Binds `socket` and listens. Returns false and sets errno on failure.
bool listen_at(int socket, const StreamAddress& address);

// Accepts connections on a listener, which may belong to any network namespace, and joins each to a new
// connection in the caller's network namespace.
class SocketForwarder : NonCopyable {
 public:
  static constexpr size_t kMaxConnections = 128;  // further clients wait

  struct Handlers {
    // Gets the client's socket, and returns the addresses to try, in order.
    std::function<std::vector<StreamAddress>(int)> targets;
    std::function<void()> failed;  // no address has accepted, and the client's connection is reset
  };

  SocketForwarder(os::EventLoop& loop, os::Fd listener, Handlers handlers);

 private:
  struct Connection {
    os::Fd client;
    os::Fd server;
    std::vector<StreamAddress> untried;
    std::optional<os::Watch> connecting;
    std::optional<SocketSplice> splice;
  };
  using Place = std::list<Connection>::iterator;

  void accept();
  void try_next_target(Place connection);
  void finish_connecting(Place connection);
  void remove(Place connection);

  os::EventLoop& loop_;
  os::Fd listener_;
  Handlers handlers_;
  os::Watch watch_;
  std::list<Connection> connections_;
};

}  // namespace relan::launcher
