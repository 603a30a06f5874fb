#pragma once

#include <filesystem>
#include <set>

#include "apps/relay/admin/records.h"
#include "apps/relay/admin/sqlite.h"
#include "platform/os/fd.h"

namespace relan::admin {

// What one write() does.
struct Changes {
  std::vector<StoredGame> games;  // new or changed
  std::vector<std::string> removed_games;
  std::vector<Ban> bans;
  std::vector<std::string> lifted_bans;
  std::vector<AuditEntry> audit;
};

// The state that outlives the process: FOLDER/relan.db. Its calls wait for the disk.
class Store {
 public:
  static constexpr size_t kMaxAuditEntries = 100'000;
  static constexpr size_t kMaxDetail = 1024;  // bytes of an entry's

  // With no folder it is in memory. A new one takes in openbv's files, if the folder has any. It throws
  // std::runtime_error with the remedy, and has then changed nothing.
  explicit Store(const std::optional<std::filesystem::path>& folder);

  // Oldest first. These and write() throw Failure.
  std::vector<StoredGame> games();
  std::vector<Ban> bans();
  // They are kept so that another node's copy cannot bring a ban back.
  std::set<std::string> lifted_bans();
  std::vector<AuditEntry> last_audit(size_t count);

  // All of it is on the disk afterwards, or none.
  void write(const Changes& changes);

 private:
  void open(const std::filesystem::path& folder);
  void create(const std::filesystem::path& folder);
  void check();
  void migrate(size_t from_version);
  std::vector<Sqlite::Row> read(const std::string& query);

  std::string path_;
  os::Fd lock_;
  std::optional<Sqlite> database_;
};

}  // namespace relan::admin
