#pragma once

#include <list>

#include "apps/relay/server/common.h"
#include "apps/relay/server/http.h"
#include "apps/relay/server/stats.h"
#include "core/bytes/non_copyable.h"
#include "platform/os/event_loop.h"

namespace relan::server {

// Some of the rooms, and their members' sockets. It belongs to its loop's thread. Call run_once() after each
// wait of that loop.
class Shard : NonCopyable {
 public:
  Shard(os::EventLoop& loop, SharedState& common);
  ~Shard();

  void adopt(Arrival arrival);

  // Sends what the round's input produced, once for each socket, and serves the timers.
  void run_once();
  [[nodiscard]] Time next_deadline() const { return relay_.next_deadline(); }

  void shut_down() { relay_.close_all(loop_.now()); }

  size_t dismiss(const MemberTest& is_chosen);

  void add_to(Totals& totals) const;
  void add_to(std::vector<RoomView>& rooms) const;

 private:
  struct Connection;

  static MemberView view_of(const room::MemberState& seat);
  std::optional<Refusal> admit(const Arrival& arrival);
  void on_ready(Connection& connection, uint32_t events);
  void flush(Connection& connection);
  void destroy(Connection& connection);
  void publish_counts();

  os::EventLoop& loop_;
  SharedState& common_;
  Drops drops_;
  uint64_t received_ = 0;
  uint64_t sent_ = 0;
  Histogram turn_time_;
  room::Relay relay_;
  std::list<Connection> connections_;
  Bytes buffer_;  // every socket is read into this one

  // Our shares of the sums in common_.
  size_t rooms_ = 0;
  size_t holds_ = 0;
  size_t detached_ = 0;
};

}  // namespace relan::server
