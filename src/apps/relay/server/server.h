#pragma once

#include "apps/relay/server/http_acceptor.h"
#include "apps/relay/server/shard.h"
#include "apps/relay/server/udp_port.h"

namespace relan::server {

// The relay's network server. HttpAcceptors do the handshakes, and a hash of the room's name picks the Shard
// that then serves the connection. With one thread, everything runs on the caller's loop; with more, only the
// acceptors, the UDP port and the services do. Call run_once() after each wait of the loop.
class Server : NonCopyable {
 public:
  // Throws std::system_error if the TCP address cannot be bound. See also udp_error().
  Server(os::EventLoop& loop, ServerOptions options);
  ~Server();

  void run_once();
  [[nodiscard]] Time next_deadline() const;

  void set_tls(link::TlsContext tls) { acceptors_.front().set_tls(std::move(tls)); }

  // Listens on another port, for one path of a service. Returns the bound port, or throws std::system_error.
  uint16_t open_port(uint16_t port, std::string path);
  // Connections that have completed their handshake stay open.
  void close_port(uint16_t port);

  // Refuses to create rooms from now on.
  void drain() { shared_.is_draining = true; }
  [[nodiscard]] bool is_draining() const { return shared_.is_draining; }
  [[nodiscard]] bool has_rooms() const { return shared_.rooms.size() > 0; }
  // Whether `peer` is a trusted proxy that is either not public, or named in --trusted-proxies.
  [[nodiscard]] bool is_own_balancer(const os::SocketAddress& peer) const;
  // Returns the age of the room that a WebSocket request for `target` would join, zero for a service's path,
  // or nullopt if neither exists. Blocks until the room's shard has answered.
  std::optional<Duration> age_at(const std::string& target);
  // Checked only for new connections. Use dismiss() to remove current members.
  BanList& bans() { return shared_.bans; }

  // For the sockets of services.
  MainThread& main_thread() { return main_thread_; }

  // Stops listening and closes every connection gracefully. Keep calling run_once() until idle().
  void shut_down();
  [[nodiscard]] bool idle() const;

  [[nodiscard]] const os::SocketAddress& address() const { return acceptors_.front().address(); }
  // Returns nullopt if the server has no UDP port.
  [[nodiscard]] std::optional<os::SocketAddress> udp_address() const {
    return udp_ ? std::optional(udp_->address()) : std::nullopt;
  }
  // The system's error code if the UDP port could not be bound, or else zero.
  [[nodiscard]] int udp_error() const { return udp_error_; }
  // Each of these blocks until every shard's thread has done its part.
  RelayTotals totals();
  std::vector<RoomView> rooms();
  size_t dismiss(const MemberFilter& is_chosen);  // kicks members, and returns how many

 private:
  class ShardThread;

  void open_udp_port();
  bool bind_udp(const os::SocketAddress& place);
  HttpAcceptor& add_acceptor(const os::SocketAddress& place, std::string only_path);
  void dispatch(PendingUpgrade pending);
  ShardThread& worker_for(const std::string& room);
  void on_each_shard(const std::function<void(Shard&)>& action);

  os::EventLoop& loop_;
  SharedState shared_;
  MainThread main_thread_;
  std::optional<UdpPort> udp_;  // outlives the shards, which add and remove its members
  int udp_error_ = 0;
  std::optional<Shard> own_shard_;  // with one thread only; it runs on the caller's loop
  std::vector<std::unique_ptr<ShardThread>> workers_;
  std::list<HttpAcceptor> acceptors_;  // the first has the main port; the others are from open_port()
  Drops drops_;                        // refused connections to services, plus the counts of closed acceptors
  bool shutting_down_ = false;
};

}  // namespace relan::server
