#pragma once

#include <list>

#include "room/relay.h"
#include "service/http.h"
#include "service/listener.h"

namespace relan::service {

struct ServerOptions {
  os::SocketAddress address;
  room::RelayLimits limits;
  size_t max_clients = 16384;  // counting those still in their handshake
  size_t max_header = 8 * kKiB;
  Duration handshake_timeout = std::chrono::seconds(10);  // for the whole of it
  std::optional<std::string> only_room;
  room::Relay::Observer observer;
};

// A relay on real sockets. Call run_once() after each wait of the loop.
class Server {
 public:
  // Throws std::system_error if the address cannot be bound.
  Server(os::EventLoop& loop, ServerOptions options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Sends what the round's input produced, once for each socket, and serves the timers.
  void run_once();
  [[nodiscard]] Time next_deadline() const;

  // Stops listening and says goodbye to everyone. Go on running until idle().
  void shut_down();
  [[nodiscard]] bool idle() const { return handshaking_.empty() && upgraded_.empty(); }

  [[nodiscard]] const os::SocketAddress& address() const { return listener_.address(); }
  [[nodiscard]] const room::Relay& relay() const { return relay_; }
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  struct Connection;
  using Connections = std::list<Connection>;

  void admit(os::Fd socket);
  void on_ready(Connection& connection, uint32_t events);
  void read_request(Connection& connection, MutableBytes input);
  void refuse(Connection& connection, const Refusal& refusal, Drop reason);
  void flush(Connection& connection);
  void destroy(Connection& connection);

  os::EventLoop& loop_;
  ServerOptions options_;
  Drops drops_;
  room::Relay relay_;
  Connections handshaking_;  // oldest first, so also by deadline
  Connections upgraded_;
  Bytes buffer_;  // every socket is read into this one
  Listener listener_;
};

}  // namespace relan::service
