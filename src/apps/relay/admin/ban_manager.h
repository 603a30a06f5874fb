#pragma once

#include "apps/relay/admin/lifted_bans.h"
#include "apps/relay/admin/store.h"

namespace relan::admin {

// Keeps the server-wide bans. Each change is enforced, then stored. Failures throw ApiError.
class BanManager {
 public:
  static constexpr size_t kMaxBans = 10'000;

  BanManager(const ServerContext& context, AdminStore& store);

  [[nodiscard]] const std::vector<BanRecord>& all() const { return bans_; }
  [[nodiscard]] const LiftedBans& lifted() const { return lifted_; }
  // Increases with each change.
  [[nodiscard]] uint64_t revision() const { return revision_; }

  // Gives `ban` a new id and adds it, unless its address and MAC are banned already. Returns the ban in
  // force, and whether that ban is new. `session` is the id of the player's game, if any, for the audit log.
  std::pair<BanRecord, bool> add(BanRecord ban, const std::string& session = {});
  // Removes a ban. `which` is the ban's id, or its index in all(). `who` names the admin, for the audit log.
  void lift(const std::string& which, const std::string& who);
  // Merges the bans of other nodes (relay processes that share one Redis). A ban that any node has lifted
  // stays lifted. `lifted` has records for LiftedBans.
  void merge(const std::vector<BanRecord>& bans, const std::vector<std::string>& lifted);

 private:
  // Removes the bans that lifted_ has, and notes that in `changes`.
  void remove_lifted(StoreChanges& changes);
  // Publishes bans_ to the server. With `has_new_bans`, also removes the members and players that they match.
  void enforce(bool has_new_bans);

  const ServerContext& context_;
  AdminStore& store_;
  std::vector<BanRecord> bans_;
  LiftedBans lifted_;
  // Starts at a random number, so that ids are unique across nodes, restarts and restored backups.
  uint64_t next_id_;
  uint64_t revision_ = 0;
};

}  // namespace relan::admin
