#pragma once

#include "apps/relay/admin/ban_manager.h"
#include "apps/relay/admin/redis.h"

namespace relan::admin {

// Shares bans, room reports and kick orders between nodes (relay processes) through Redis. Each node also
// stores every ban itself, so Redis may be lost or flushed at any time.
class Cluster {
 public:
  static constexpr Duration kRetry = std::chrono::seconds(2);  // between attempts to reach Redis
  static constexpr int kTtlSeconds = 5;  // time to live of a node's report: its counts and rooms
  // How long an order (to remove members) waits for its node, and its outcome for the sender.
  static constexpr std::chrono::seconds kOrderLifetime = std::chrono::minutes(5);
  static constexpr size_t kMaxNodes = 1024;

  Cluster(RedisUrl url, std::string node_name, server::ServerLog& log)
      : url_(std::move(url)), name_(std::move(node_name)), log_(log) {}

  // Publishes `report`, synchronises the bans, and returns the orders for this node. Call once a second.
  std::vector<json::object> exchange(BanManager& bans, const json::object& report);
  // Returns the other nodes' reports, or none while Redis is down.
  std::vector<json::object> reports();

  // These three do nothing while Redis is down.
  // Returns the order's outcome if `node` has answered. Otherwise puts the order into Redis, again if need
  // be.
  std::optional<std::string> deliver(const std::string& node, const std::string& id,
                                     const json::object& order);
  void withdraw(const std::string& node, const std::string& id);
  // Answers an order for this node. Until then, exchange() keeps returning that order.
  void answer(const std::string& id, const std::string& outcome);

  [[nodiscard]] bool is_up() const { return redis_.has_value(); }

 private:
  // Returns false if Redis is down, or fails during `action`.
  bool with_redis(const std::function<void(Redis&)>& action);
  void claim_name(Redis& redis);
  void share_bans(Redis& redis, BanManager& bans);
  std::vector<json::object> parse_all(const Redis::Words& texts);

  RedisUrl url_;
  std::string name_;
  server::ServerLog& log_;
  std::optional<Redis> redis_;
  Time next_try_;
  bool has_logged_failure_ = false;
  std::string claim_;  // random; detects another process that uses the same node name
  bool has_name_clash_ = false;
  Redis::Words stamp_;     // version of the bans in Redis at the last synchronisation
  uint64_t revision_ = 0;  // BanManager::revision() at that synchronisation; 0 after a Redis failure
};

}  // namespace relan::admin
