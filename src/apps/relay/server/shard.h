#pragma once

#include <list>

#include "apps/relay/server/seats.h"
#include "apps/relay/server/send_batch.h"
#include "apps/relay/server/shared_state.h"
#include "apps/relay/server/stats.h"
#include "platform/os/event_loop.h"

namespace relan::server {

// Connects a room::Relay to the sockets of its members, for a subset of the rooms. Use a shard only on its
// loop's thread, and call run_once() after each wait of the loop.
class Shard : NonCopyable {
 public:
  Shard(os::EventLoop& loop, os::TaskQueue& tasks, SharedState& shared);
  ~Shard();

  void adopt(PendingUpgrade pending);

  // Runs the timers, then flushes each socket that has output once.
  void run_once();
  [[nodiscard]] Time next_deadline() const { return relay_.next_deadline(); }

  void shut_down() { relay_.close_all(loop_.now()); }

  size_t dismiss(const MemberFilter& is_chosen);  // kicks members, and returns how many

  // Returns nullopt if this shard has no such room. For a member that the operator has removed, returns zero,
  // so that a load balancer sends the member here to be refused.
  [[nodiscard]] std::optional<Duration> age_of(const room::JoinRequest& request) const;
  void add_to(RelayTotals& totals) const;
  void add_to(std::vector<RoomView>& rooms) const;

 private:
  struct Connection;

  static MemberView view_of(const room::MemberState& member);
  std::optional<HttpRefusal> check(const PendingUpgrade& pending);
  void refuse(Connection& connection, const HttpRefusal& refusal);
  void claim_place(Connection& connection, SharePool& pool);
  void update_claim(Connection& connection);
  void on_ready(Connection& connection, uint32_t events);
  // Returns false if no connection had output.
  bool flush_batch();
  void flush(Connection& connection);
  void destroy(Connection& connection);

  os::EventLoop& loop_;
  os::TaskQueue& tasks_;
  SharedState& shared_;
  Drops drops_;
  uint64_t received_ = 0;  // wire bytes, as is sent_
  uint64_t sent_ = 0;
  Histogram turn_time_;  // from a wake-up of the loop until the resulting output is sent
  room::Relay relay_;
  Seats seats_{loop_, tasks_, shared_, relay_, drops_};
  std::list<Connection> connections_;
  SendBatch sender_;
  std::vector<Connection*> batch_;
  std::vector<Connection*> senders_;  // the connections of batch_ that have data, in the order of sends_
  std::vector<os::Send> sends_;
  Bytes buffer_;  // the read buffer of all sockets
};

}  // namespace relan::server
