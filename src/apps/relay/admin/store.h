// The admin site's persistent state: its records, and the SQLite database that holds them.
#pragma once

#include <set>

#include "apps/relay/admin/game_module.h"
#include "apps/relay/admin/json.h"
#include "apps/relay/admin/sqlite.h"
#include "platform/os/fd.h"

namespace relan::admin {

struct StoredGame {
  std::string id;
  std::string created;   // RFC 3339
  std::string settings;  // JSON
};

struct BanRecord {
  // Parses a ban from the API, an imported file or another relay process, and fills in defaults. Throws
  // ApiError.
  static BanRecord parse(const JsonFields& fields);
  [[nodiscard]] json::object to_json() const;

  std::string id;    // the same on every relay process that shares the ban
  std::string name;  // the player's name, or a reason
  std::string ip;    // an address or a CIDR network
  std::string mac;
  std::string at;  // when the ban was made, in RFC 3339
  std::string by;  // the admin who made the ban
};

struct AuditEntry {
  static AuditEntry parse(const JsonFields& fields);
  [[nodiscard]] json::object to_json() const;

  std::string who;  // the admin's name
  std::string action;
  std::string session;  // the id of the game concerned, if any
  std::string detail;
  std::string at = timestamp();
};

struct StoreChanges {
  std::vector<StoredGame> games;           // new or changed
  std::vector<std::string> removed_games;  // ids
  std::vector<BanRecord> bans;
  std::vector<std::string> lifted_bans;  // the ids of removed bans
  std::vector<AuditEntry> audit;
};

// Reads and writes FOLDER/relan.db. Every call blocks on the disk.
class AdminStore {
 public:
  static constexpr size_t kMaxAuditEntries = 100'000;
  static constexpr size_t kMaxDetail = 1024;  // bytes of AuditEntry::detail that are stored

  // Without a folder, the database is in memory. A new database imports the modules' state files from the
  // folder. On failure, changes nothing and throws std::runtime_error with the remedy.
  AdminStore(const std::optional<std::filesystem::path>& folder, const GameModules& modules);

  // The vectors have the oldest record first. These four methods and write() throw ApiError.
  std::vector<StoredGame> games();
  std::vector<BanRecord> bans();
  // The ids of lifted bans are kept so that another relay's copy cannot restore a ban.
  std::set<std::string> lifted_bans();
  std::vector<AuditEntry> last_audit(size_t count);

  // Commits all of `changes` durably, or none.
  void write(const StoreChanges& changes);

 private:
  void open(const std::filesystem::path& folder, const GameModules& modules);
  void create(const std::filesystem::path& folder, const GameModules& modules);
  void check();
  void migrate(size_t from_version);
  std::vector<Sqlite::Row> read(const std::string& query);

  std::string path_;
  os::Fd lock_;  // the folder, locked against other relan processes
  std::optional<Sqlite> database_;
};

}  // namespace relan::admin
