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
    orders = redis.run({"HVALS", key("inbox:" + name_)});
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
  for (const json::object& entry : parse_all(redis.run({"HVALS", key("bans")}))) {
    try {
      if (JsonFields(entry).text("id").empty()) throw ApiError(400, "it has no id");
      theirs.push_back(BanRecord::parse(JsonFields(entry)));
    } catch (const ApiError& failure) {
      log_.write(std::string("left out a ban in Redis: ") + failure.what());
    }
  }
  bans.merge(theirs, lifted);

  Redis::Words lift{"SADD", key("lifted")};  // these four collect the updates for Redis
  Redis::Words prune{"SREM", key("lifted")};
  Redis::Words add{"HSET", key("bans")};
  Redis::Words forget{"HDEL", key("bans")};
  std::set<std::string> missing = bans.lifted().records();
  for (const std::string& record : lifted) {
    if (missing.erase(record) == 0) prune.push_back(record);  // a longer range now covers the record
  }
  lift.insert(lift.end(), missing.begin(), missing.end());
  std::set<std::string_view> shared;
  for (const BanRecord& ban : theirs) {
    shared.insert(ban.id);
    if (bans.lifted().contains(ban.id)) forget.push_back(ban.id);
  }
  for (const BanRecord& ban : bans.all()) {
    if (!shared.contains(ban.id)) add.insert(add.end(), {ban.id, to_text(ban.to_json())});
  }
  // `lift` goes before `prune`, so that Redis covers every lifted id at all times.
  for (const Redis::Words* command : {&lift, &prune, &add, &forget}) {
    if (command->size() > 2) redis.run(*command);  // has arguments after the verb and the key
  }
  // After a failure (revision_ is 0), bans may have been written without a new stamp.
  if (lift.size() > 2 || add.size() > 2 || revision_ == 0)
    redis.run({"SET", key("stamp"), to_hex(os::random_bytes<8>())});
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

std::optional<std::string> Cluster::deliver(const std::string& node, const std::string& id,
                                            const json::object& order) {
  Redis::Words outcome;
  with_redis([&](Redis& redis) {
    outcome = redis.run({"GET", key("outcome:" + id)});
    if (!outcome.empty()) return;
    redis.run({"HSET", key("inbox:" + node), id, to_text(order)});
    redis.run({"EXPIRE", key("inbox:" + node), std::to_string(kOrderLifetime.count())});
  });
  return outcome.empty() ? std::nullopt : std::optional(outcome.front());
}

void Cluster::withdraw(const std::string& node, const std::string& id) {
  with_redis([&](Redis& redis) { redis.run({"HDEL", key("inbox:" + node), id}); });
}

void Cluster::answer(const std::string& id, const std::string& outcome) {
  with_redis([&](Redis& redis) {
    redis.run({"SET", key("outcome:" + id), outcome, "EX", std::to_string(kOrderLifetime.count())});
    redis.run({"HDEL", key("inbox:" + name_), id});
  });
}

}  // namespace relan::admin
