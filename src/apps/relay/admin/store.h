#pragma once

#include <set>

#include "apps/relay/admin/game_module.h"
#include "apps/relay/admin/records.h"
#include "apps/relay/admin/sqlite.h"
#include "platform/os/fd.h"

namespace relan::admin {

// What one write() does.
struct Changes {
  std::vector<StoredGame> games;  // new or changed
  std::vector<std::string> removed_games;
  std::vector<BanRecord> bans;
  std::vector<std::string> lifted_bans;
  std::vector<AuditEntry> audit;
};

// The state that outlives the process: FOLDER/relan.db. Its calls wait for the disk.
class Store {
 public:
  static constexpr size_t kMaxAuditEntries = 100'000;
  static constexpr size_t kMaxDetail = 1024;  // bytes of an entry's

  // With no folder it is in memory. A new database imports the modules' state files from the folder. It
  // throws std::runtime_error with the remedy, and has then changed nothing.
  Store(const std::optional<std::filesystem::path>& folder, const GameModules& modules);

  // Oldest first. These and write() throw ApiError.
  std::vector<StoredGame> games();
  std::vector<BanRecord> bans();
  // They are kept so that another node's copy cannot bring a ban back.
  std::set<std::string> lifted_bans();
  std::vector<AuditEntry> last_audit(size_t count);

  // All of it is on the disk afterwards, or none.
  void write(const Changes& changes);

 private:
  void open(const std::filesystem::path& folder, const GameModules& modules);
  void create(const std::filesystem::path& folder, const GameModules& modules);
  void check();
  void migrate(size_t from_version);
  std::vector<Sqlite::Row> read(const std::string& query);

  std::string path_;
  os::Fd lock_;
  std::optional<Sqlite> database_;
};

}  // namespace relan::admin
