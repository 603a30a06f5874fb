#pragma once

#include "apps/relay/admin/cluster.h"

namespace relan::admin {

// The rooms of this node and of the others, and how this one has fared. Failures throw ApiError.
class Rooms {
 public:
  // Of each node, the fullest are listed.
  static constexpr size_t kMaxListed = 1000;
  static constexpr size_t kMaxSamples = 300;

  // `cluster` may be null.
  Rooms(const Node& node, Store& store, Cluster* cluster, std::string node_name)
      : node_(node), store_(store), cluster_(cluster), name_(std::move(node_name)) {}

  // Call it once a second.
  void take_sample();
  [[nodiscard]] json::array samples() const { return samples_; }

  // This node's counts, and under "list" its rooms.
  json::object report();
  json::array nodes();
  json::array list();
  // With its members.
  json::object view(const std::string& id);

  // One member, or with none the whole room. It gives false if that is left to another node.
  bool dismiss(const std::string& id, std::optional<room::Index> member, const std::string& who);
  // Of another node's dismiss().
  void obey(const json::object& order);

 private:
  struct Reading {
    Time at;
    server::Totals totals;
    GameTotals games;
  };

  std::vector<server::RoomView> own_rooms();
  json::object view_of(const server::RoomView& room) const;
  std::vector<json::object> all_reports();

  const Node& node_;
  Store& store_;
  Cluster* cluster_;
  std::string name_;
  std::optional<Reading> last_;
  json::array samples_;
};

}  // namespace relan::admin
