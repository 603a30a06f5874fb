#pragma once

#include "apps/relay/admin/cluster.h"

namespace relan::admin {

// The admin API's view of the rooms of all nodes (relay processes that share one Redis), and this node's
// statistics. Failures throw ApiError.
class RoomDirectory {
 public:
  // Per node. The fullest rooms are listed.
  static constexpr size_t kMaxListed = 1000;
  static constexpr size_t kMaxSamples = 300;  // one a second

  // `cluster` may be null.
  RoomDirectory(const ServerContext& context, AdminStore& store, Cluster* cluster, std::string node_name)
      : context_(context), store_(store), cluster_(cluster), name_(std::move(node_name)) {}

  // Records one point of the admin page's charts. Call once a second.
  void take_sample();
  [[nodiscard]] json::array samples() const { return samples_; }

  // Returns this node's counts, with its rooms under "list".
  json::object node_report();
  json::array nodes();  // each node's report, without its rooms
  json::array list();   // the rooms of all nodes
  json::object view(const std::string& id);

  // Kicks one member, or all if `member` is nullopt. Returns false if the room is on another node.
  // That node then gets an order. `id` is a server::room_id(). `who` names the admin, for the audit log.
  bool dismiss(const std::string& id, std::optional<room::Index> member, const std::string& who);
  // Carries out an order that dismiss() created, on this node or another.
  void execute(const json::object& order);

 private:
  struct Reading {
    Time at;
    server::RelayTotals totals;
    GameTotals games;
  };

  std::vector<server::RoomView> own_rooms();
  json::object view_of(const server::RoomView& room) const;
  std::vector<json::object> all_reports();

  const ServerContext& context_;
  AdminStore& store_;
  Cluster* cluster_;
  std::string name_;
  std::optional<Reading> last_;
  json::array samples_;
};

}  // namespace relan::admin
