#pragma once

#include "apps/relay/admin/node.h"
#include "apps/relay/admin/store.h"

namespace relan::admin {

// The bans of all rooms and games. A change is stored, and then put into force. Failures throw ApiError.
class Bans {
 public:
  static constexpr size_t kMaxBans = 10'000;

  Bans(const Node& node, Store& store);

  [[nodiscard]] const std::vector<BanRecord>& all() const { return bans_; }
  [[nodiscard]] const std::set<std::string>& lifted() const { return lifted_; }
  // Rises with each change.
  [[nodiscard]] uint64_t revision() const { return revision_; }

  void add(const BanRecord& ban, const std::string& session = {});
  // By its id, or by its place in all().
  void lift(const std::string& which, const std::string& who);
  // Takes in what other nodes have. A ban that any has lifted stays lifted. It holds even if it cannot be
  // stored.
  void merge(const std::vector<BanRecord>& bans, const std::vector<std::string>& lifted);

 private:
  void apply(const Changes& changes);

  const Node& node_;
  Store& store_;
  std::vector<BanRecord> bans_;
  std::set<std::string> lifted_;
  uint64_t revision_ = 0;
};

}  // namespace relan::admin
