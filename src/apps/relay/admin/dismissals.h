#pragma once

#include <deque>

#include "apps/relay/admin/cluster.h"

namespace relan::admin {

// A kick, or the closing of a room. Member ids are never reused, so a late or repeated Dismissal cannot hit
// anybody else.
struct Dismissal {
  std::string room;                  // a server::room_id()
  std::vector<std::string> members;  // ids
  bool closes_room = false;          // if any of `members` is still there, remove everyone in the room
  bool follows_ban = false;          // the ban may remove the members first, which counts as success
};

// Removes members from rooms: at once on this node (relay process), and by an order through Redis on another.
// The sender keeps an order, and delivers it again each second, until the other node answers.
class Dismissals {
 public:
  static constexpr size_t kMaxPending = 256;
  static constexpr size_t kMaxRemembered = 4096;  // orders sent, and outcomes of orders received

  // `cluster` may be null.
  Dismissals(const ServerContext& context, AdminStore& store, Cluster* cluster)
      : context_(context), store_(store), cluster_(cluster) {}

  // Returns false if the members have left.
  bool carry_out(const Dismissal& dismissal);
  // Passes an order to `node`, and returns view() of the order. The order's outcome is added to the audit
  // log, in the words of `audit`. Throws ApiError.
  json::object send(const std::string& node, const Dismissal& dismissal, const AuditEntry& audit);
  // Throws ApiError.
  [[nodiscard]] json::object view(const std::string& id) const;

  // Answers the orders that Cluster::exchange() returned, and delivers the pending ones. Call once a second.
  void exchange(const std::vector<json::object>& received);

 private:
  struct Order {
    std::string id;
    std::string node;
    Dismissal dismissal;
    AuditEntry audit;
    Time ends;
    std::string_view state;
  };

  struct Outcome {
    std::string id;  // of the order
    std::string_view state;
  };

  void answer(const json::object& order);
  void deliver(Order& order);

  const ServerContext& context_;
  AdminStore& store_;
  Cluster* cluster_;
  std::deque<Order> sent_;  // oldest first
  // Lets an order that arrives again, because Redis lost the answer, get the same answer. Oldest first.
  std::deque<Outcome> answered_;
};

}  // namespace relan::admin
