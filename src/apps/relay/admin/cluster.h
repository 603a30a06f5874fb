#pragma once

#include "apps/relay/admin/bans.h"
#include "apps/relay/admin/redis.h"

namespace relan::admin {

// What nodes share through Redis: bans, reports of their rooms, and orders to kick. Each node has all the
// bans in its own store, so Redis may be lost or emptied at any time.
class Cluster {
 public:
  static constexpr Duration kRetry = std::chrono::seconds(2);
  // A node that has not reported for so long is gone, and so are the orders that it has not taken.
  static constexpr int kLifeSeconds = 5;
  static constexpr size_t kMaxNodes = 1024;

  Cluster(RedisUrl url, std::string node_name, server::Log& log)
      : url_(std::move(url)), name_(std::move(node_name)), log_(log) {}

  // Call it once a second. It gives the orders for this node.
  std::vector<json::object> exchange(Bans& bans, const json::object& report);
  // The other nodes'. None while Redis is down.
  std::vector<json::object> reports();
  // Throws ApiError.
  void send(const std::string& node, const json::object& order);

  [[nodiscard]] bool is_up() const { return redis_.has_value(); }

 private:
  // Gives false if Redis is down, or fails meanwhile.
  bool with_redis(const std::function<void(Redis&)>& action);
  void claim_name(Redis& redis);
  void share_bans(Redis& redis, Bans& bans);
  std::vector<json::object> parse_all(const Redis::Words& texts);

  RedisUrl url_;
  std::string name_;
  server::Log& log_;
  std::optional<Redis> redis_;
  Time next_try_;
  bool has_complained_ = false;
  std::string claim_;  // tells this process from another with its name
  bool has_namesake_ = false;
  Redis::Words stamp_;     // of the bans in Redis, when we last read them
  uint64_t revision_ = 0;  // of ours, then
};

}  // namespace relan::admin
