#pragma once

#include "apps/relay/server/http_acceptor.h"
#include "apps/relay/server/shard.h"
#include "core/bytes/non_copyable.h"

namespace relan::server {

class Worker;

// A relay on real sockets: a gate, and the shards that its rooms are dealt to by name. With one thread all
// of it runs on the caller's loop; with more, only the gate does. Call run_once() after each wait.
class Server : NonCopyable {
 public:
  // Throws std::system_error if the address cannot be bound.
  Server(os::EventLoop& loop, ServerOptions options);
  ~Server();

  void run_once();
  [[nodiscard]] Time next_deadline() const;

  void set_tls(link::TlsContext tls) { gate_.set_tls(std::move(tls)); }

  // Listens on another port, which leads to that path of one of the services. It gives the port, as 0 picks
  // one, or throws std::system_error.
  uint16_t open_door(uint16_t port, std::string path);
  // Those who have come through it stay.
  void close_door(uint16_t port);

  // No more rooms are made.
  void drain() { common_.is_draining = true; }
  [[nodiscard]] bool is_draining() const { return common_.is_draining; }
  [[nodiscard]] bool has_rooms() const { return common_.rooms > 0; }
  // It is for newcomers. dismiss() is for those who are here.
  BanList& bans() { return common_.bans; }

  // Stops listening and says goodbye to everyone. Go on running until idle().
  void shut_down();
  [[nodiscard]] bool idle() const;

  [[nodiscard]] const os::SocketAddress& address() const { return gate_.address(); }
  // Each of these waits for every thread's answer.
  Totals totals();
  std::vector<RoomView> rooms();
  size_t dismiss(const MemberTest& is_chosen);

 private:
  void deal(Arrival arrival);
  void on_each_shard(const std::function<void(Shard&)>& action);

  os::EventLoop& loop_;
  SharedState common_;
  std::optional<Shard> own_shard_;
  std::vector<std::unique_ptr<Worker>> workers_;
  HttpAcceptor gate_;
  std::list<HttpAcceptor> doors_;
  Drops drops_;  // of those for the service, and of closed doors
  bool shutting_down_ = false;
};

}  // namespace relan::server
