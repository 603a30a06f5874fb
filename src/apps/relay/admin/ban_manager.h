#pragma once

#include "apps/relay/admin/store.h"

namespace relan::admin {

// Keeps the server-wide bans. Each change is stored, then enforced. Failures throw ApiError.
class BanManager {
 public:
  static constexpr size_t kMaxBans = 10'000;

  BanManager(const ServerContext& context, AdminStore& store);

  [[nodiscard]] const std::vector<BanRecord>& all() const { return bans_; }
  [[nodiscard]] const std::set<std::string>& lifted() const { return lifted_; }  // the ids of removed bans
  // Increases with each change.
  [[nodiscard]] uint64_t revision() const { return revision_; }

  // Ignores a duplicate. `session` is the id of the game that the player was in, if any, for the audit log.
  void add(const BanRecord& ban, const std::string& session = {});
  // Removes a ban. `which` is the ban's id, or its index in all(). `who` names the admin, for the audit log.
  void lift(const std::string& which, const std::string& who);
  // Merges the bans of other nodes (relay processes that share one Redis). A ban that any node has lifted
  // stays lifted. The result is enforced even if storing it fails.
  void merge(const std::vector<BanRecord>& bans, const std::vector<std::string>& lifted);

 private:
  void apply(const StoreChanges& changes);  // updates and enforces the bans, without storing them

  const ServerContext& context_;
  AdminStore& store_;
  std::vector<BanRecord> bans_;
  std::set<std::string> lifted_;
  uint64_t revision_ = 0;
};

}  // namespace relan::admin
