// The SQLite database that holds the admin site's records.
#pragma once

#include <map>

#include "apps/relay/admin/game_module.h"
#include "apps/relay/admin/records.h"
#include "apps/relay/admin/sqlite.h"
#include "platform/os/fd.h"

namespace relan::admin {

// Reads and writes FOLDER/relan.db. Every call blocks on the disk.
class AdminStore {
 public:
  static constexpr size_t kMaxAuditEntries = 100'000;
  static constexpr size_t kMaxDetail = 1024;  // bytes of AuditEntry::detail that are stored
  // Audit entries that wait in memory while the database cannot be written. The oldest give way.
  static constexpr size_t kMaxUnstoredEntries = 10'000;

  // The folder is in use or cannot be written. A damaged or newer database is a plain std::runtime_error.
  struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
    Unavailable(const std::string& folder, std::error_code error);
  };

  // Without a folder, the database is in memory. A new database imports the modules' state files from the
  // folder. On failure, changes nothing and throws std::runtime_error with the remedy.
  AdminStore(const std::optional<std::filesystem::path>& folder, const GameModules& modules);

  // These three are for start-up, and the vectors have the oldest record first. All reads throw ApiError.
  std::vector<StoredGame> games();
  std::vector<BanRecord> bans();
  std::set<std::string> lifted_bans();  // see LiftedBans::records()

  // Returns up to `count` entries whose id is below `id`, newest first. Includes unstored entries.
  std::vector<AuditEntry> audit_before(uint64_t id, size_t count);
  // Returns the names of stored and deleted games, by id.
  std::map<std::string, std::string> game_names();

  // Commits `changes` durably. If the database cannot be written, keeps them in memory for retry(), so that a
  // full disk cannot stop a kick, a ban or a command. The API then warns of them: see unstored().
  void write(const StoreChanges& changes);
  // Commits all of `changes` durably, or throws ApiError. For a change that is better refused than lost.
  void write_or_refuse(const StoreChanges& changes);
  // Tries again to commit the changes that write() has kept.
  void retry();
  // Returns a sentence that says what is not stored and why, or an empty string if everything is stored.
  [[nodiscard]] std::string unstored() const;

 private:
  void open(const std::filesystem::path& folder, const GameModules& modules);
  void create(const std::filesystem::path& folder, const GameModules& modules);
  void check();
  void migrate(size_t from_version);
  std::vector<Sqlite::Row> read(const std::string& query);
  void commit(const StoreChanges& changes);  // all or nothing; throws ApiError
  void flush();
  void replace_lifted_bans(const std::set<std::string>& records);
  // Returns unstored_, with an audit entry that counts the lost ones.
  [[nodiscard]] StoreChanges backlog() const;

  std::string path_;
  os::Fd lock_;  // the folder, locked against other relan processes
  std::optional<Sqlite> database_;
  StoreChanges unstored_;
  size_t lost_entries_ = 0;  // audit entries that gave way in unstored_
  std::string failure_;      // why unstored_ is not stored; empty if nothing waits
};

}  // namespace relan::admin
