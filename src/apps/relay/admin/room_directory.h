#pragma once

#include "apps/relay/admin/dismissals.h"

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
      : context_(context),
        store_(store),
        cluster_(cluster),
        name_(std::move(node_name)),
        dismissals_(context, store, cluster) {}

  // Records one point of the admin page's charts. Call once a second.
  void take_sample();
  [[nodiscard]] json::array samples() const { return samples_; }

  // Returns this node's counts, with its rooms under "list".
  json::object node_report();
  json::array nodes();  // each node's report, without its rooms
  json::array list();   // the rooms of all nodes
  // `id` is a server::room_id(). If the room's node has fallen silent, returns its last report, as "stale".
  json::object view(const std::string& id);
  // Whether this node is meant to share its rooms through Redis, and cannot.
  [[nodiscard]] bool is_cut_off() const { return cluster_ != nullptr && !cluster_->is_up(); }

  // `member` is a member's id, or its index. `who` names the admin, for the audit log. kick() and close()
  // return nothing when done, or the order that was passed to another node. If close() passes orders to
  // several nodes, the first lists the rest under "others".
  std::optional<json::object> kick(const std::string& id, const std::string& member, const std::string& who);
  std::optional<json::object> close(const std::string& id, const std::string& who);
  // Bans the member's address, and kicks the member. Returns what BanManager::add() returns.
  std::pair<BanRecord, bool> ban(const std::string& id, const std::string& member, const std::string& who,
                                 BanManager& bans);
  Dismissals& dismissals() { return dismissals_; }

 private:
  struct Reading {
    Time at;
    server::RelayTotals totals;
    GameTotals games;
  };

  struct Report {
    Time seen;
    json::object report;
    bool is_live = true;  // the report was in Redis at the last look
  };

  struct Target {
    std::string node;
    json::object member;
    std::string description;  // for the audit log
  };

  // Returns the room on each node that has it, this node first. A balancer's fault can split a room.
  std::vector<json::object> parts_of(const std::string& id);
  Target find_member(const std::string& id, const std::string& member);
  std::optional<json::object> dismiss(const std::string& node, const Dismissal& dismissal,
                                      const AuditEntry& audit);
  std::vector<server::RoomView> own_rooms();
  json::object view_of(const server::RoomView& room) const;
  std::vector<json::object> all_reports();
  std::vector<json::object> read_other_reports();

  const ServerContext& context_;
  AdminStore& store_;
  Cluster* cluster_;
  std::string name_;
  Dismissals dismissals_;
  // The other nodes' last reports, by name, so that an order can be given during an outage. Each is kept for
  // Cluster::kOrderLifetime.
  std::map<std::string, Report> others_;
  std::optional<Reading> last_;
  json::array samples_;
};

}  // namespace relan::admin
