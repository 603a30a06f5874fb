#include "apps/relay/admin/cluster.h"

#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::admin {
namespace {

// "1" is the version of the key layout.
std::string key(const std::string& name) { return "relan:1:" + name; }

}  // namespace

bool Cluster::with_redis(const std::function<void(Redis&)>& action) {
  if (!redis_ && os::clock_now() < next_try_) return false;
  try {
    if (!redis_) redis_.emplace(url_);
    action(*redis_);
    if (std::exchange(has_logged_failure_, false)) log_.write("Redis is back");
    return true;
  } catch (const Redis::Error& error) {
    redis_.reset();
    revision_ = 0;
    next_try_ = os::clock_now() + kRetry;
    if (!std::exchange(has_logged_failure_, true))
      log_.write("cannot use Redis at " + printable(url_.host) + ": " + printable(error.what()) +
                 ". Matches go on, and bans are shared when it is back");
    return false;
  }
}

std::vector<json::object> Cluster::parse_all(const Redis::Words& texts) {
  std::vector<json::object> objects;
  for (const std::string& text : texts) {
    try {
      if (!text.empty()) objects.push_back(parse_object(text));
    } catch (const ApiError& failure) {
      log_.write(std::string("left out an entry in Redis: ") + failure.what());
    }
  }
  return objects;
}

std::vector<json::object> Cluster::exchange(BanManager& bans, const json::object& report) {
  Redis::Words orders;
  with_redis([&](Redis& redis) {
    claim_name(redis);
    redis.run({"SET", key("node:" + name_), to_text(report), "EX", std::to_string(kTtlSeconds)});
    // Use Redis's clock, because the nodes' clocks may differ.
    const Redis::Words time = redis.run({"TIME"});
    const uint64_t now = time.empty() ? 0 : parse_decimal(time.front(), INT64_MAX).value_or(0);
    redis.run({"ZADD", key("nodes"), std::to_string(now + kTtlSeconds), name_});
    redis.run({"ZREMRANGEBYSCORE", key("nodes"), "0", std::to_string(now)});
    share_bans(redis, bans);
    orders = redis.run({"LPOP", key("orders:" + name_), "100"});
  });
  return parse_all(orders);
}

// Warns if another process has this node's name. The first call never warns, because it may find the claim of
// this node's previous run.
void Cluster::claim_name(Redis& redis) {
  const bool is_first = claim_.empty();
  if (is_first) claim_ = to_hex(os::random_bytes<8>());
  const Redis::Words old =
      redis.run({"SET", key("claim:" + name_), claim_, "EX", std::to_string(kTtlSeconds), "GET"});
  if (!is_first && !old.empty() && old.front() != claim_ && !std::exchange(has_name_clash_, true))
    log_.write("another node is also called '" + printable(name_) +
               "', so their rooms get mixed up on the admin page. Give each its own --node");
}

// Synchronises the bans in both directions. The "stamp" key is a random version of the bans in Redis. A
// writer changes it last, so a reader that saw a partial update reads again.
void Cluster::share_bans(Redis& redis, BanManager& bans) {
  const Redis::Words stamp = redis.run({"GET", key("stamp")});
  if (stamp == stamp_ && bans.revision() == revision_) return;
  const Redis::Words lifted = redis.run({"SMEMBERS", key("lifted")});
  std::vector<BanRecord> theirs;
  std::set<std::string> known(lifted.begin(), lifted.end());
  Redis::Words lift{"SADD", key("lifted")};  // `lift`, `forget` and `add` collect the updates for Redis
  Redis::Words forget{"HDEL", key("bans")};
  Redis::Words add{"HSET", key("bans")};
  for (const std::string& id : bans.lifted()) {
    if (known.insert(id).second) lift.push_back(id);
  }
  for (const json::object& entry : parse_all(redis.run({"HVALS", key("bans")}))) {
    try {
      if (JsonFields(entry).text("id").empty()) throw ApiError(400, "it has no id");
      const BanRecord& ban = theirs.emplace_back(BanRecord::parse(JsonFields(entry)));
      if (!known.insert(ban.id).second) forget.push_back(ban.id);  // the ban has been lifted
    } catch (const ApiError& failure) {
      log_.write(std::string("left out a ban in Redis: ") + failure.what());
    }
  }
  for (const BanRecord& ban : bans.all()) {
    if (!known.contains(ban.id)) add.insert(add.end(), {ban.id, to_text(ban.to_json())});
  }
  for (const Redis::Words* command : {&lift, &add, &forget}) {
    if (command->size() > 2) redis.run(*command);  // has arguments after the verb and the key
  }
  // After a failure (revision_ is 0), bans may have been written without a new stamp.
  if (lift.size() > 2 || add.size() > 2 || revision_ == 0)
    redis.run({"SET", key("stamp"), to_hex(os::random_bytes<8>())});
  bans.merge(theirs, lifted);
  stamp_ = stamp;
  revision_ = bans.revision();
}

std::vector<json::object> Cluster::reports() {
  Redis::Words texts;
  with_redis([&](Redis& redis) {
    Redis::Words command{"MGET"};
    for (const std::string& name : redis.run({"ZRANGE", key("nodes"), "0", std::to_string(kMaxNodes - 1)})) {
      if (name != name_) command.push_back(key("node:" + name));
    }
    std::sort(command.begin() + 1, command.end());
    if (command.size() > 1) texts = redis.run(command);
  });
  return parse_all(texts);
}

void Cluster::send(const std::string& node, const json::object& order) {
  const bool is_sent = with_redis([&](Redis& redis) {
    redis.run({"RPUSH", key("orders:" + node), to_text(order)});
    redis.run({"EXPIRE", key("orders:" + node), std::to_string(kTtlSeconds)});
  });
  if (!is_sent) throw ApiError(503, "Redis is down, so that node cannot be told. Use its own admin page");
}

}  // namespace relan::admin
