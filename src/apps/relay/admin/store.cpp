#include "apps/relay/admin/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kApplicationId = "1919706478";  // "rlan"

// The schema version is the number of migrations that have run. Append only: never change a migration.
constexpr std::array kMigrations{
    R"(CREATE TABLE games (place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, created TEXT NOT NULL, settings TEXT NOT NULL);
       CREATE TABLE bans (place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, ip TEXT NOT NULL,
                          mac TEXT NOT NULL, at TEXT NOT NULL, who TEXT NOT NULL);
       CREATE TABLE lifted_bans (id TEXT PRIMARY KEY) WITHOUT ROWID;
       CREATE TABLE audit (place INTEGER PRIMARY KEY, at TEXT NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
                           session TEXT NOT NULL, detail TEXT NOT NULL);)",
};

constexpr std::string_view kIfDamaged =
    "Put a backup in its place, or move it away to start anew, from any files of openbv beside it";
constexpr std::string_view kIfUnwritable =
    "See that its disk has room, and that this user may write to it and its folder";

std::string explain(const std::string& path, const Sqlite::Error& error) {
  return printable(path) + (error.is_damage ? " is damaged: " : " cannot be used: ") +
         printable(error.what()) + ". " + std::string(error.is_damage ? kIfDamaged : kIfUnwritable);
}

std::string_view shortened(std::string_view text) { return cut_utf8(text, AdminStore::kMaxDetail); }

}  // namespace

AdminStore::Unavailable::Unavailable(const std::string& folder, std::error_code error)
    : runtime_error("cannot keep the state in '" + printable(folder) + "': " + error.message() +
                    ". Give --data a folder that this user may write to") {}

AdminStore::AdminStore(const std::optional<fs::path>& folder, const GameModules& modules)
    : path_(folder ? (absolute(*folder) / "relan.db").native() : ":memory:") {
  try {
    if (folder) {
      open(*folder, modules);
    } else {
      database_.emplace(path_);
      migrate(0);
    }
  } catch (const Sqlite::Error& error) {
    if (error.is_damage) throw std::runtime_error(explain(path_, error));
    throw Unavailable(explain(path_, error));
  } catch (const std::system_error& error) {
    throw Unavailable(folder.value_or("").native(), error.code());
  }
}

void AdminStore::open(const fs::path& folder, const GameModules& modules) {
  if (create_directories(folder)) permissions(folder, fs::perms::owner_all);
  lock_.reset(os::check(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open"));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
    throw Unavailable("another relan uses '" + printable(folder.native()) + "'. Give each its own --data");
  if (!exists(fs::symlink_status(path_))) create(folder, modules);
  database_.emplace(path_);
  // In rollback-journal mode, deleting the journal is the commit, and only EXTRA syncs the deletion.
  database_->run("PRAGMA synchronous = EXTRA");
  check();
}

// Builds the database under a temporary name. So relan.db is never half made, and an empty one is damaged.
void AdminStore::create(const fs::path& folder, const GameModules& modules) {
  StoreChanges imported;
  for (const auto& game : modules) game->import_state(folder, imported);
  const std::string draft = path_ + ".new";
  for (const std::string& left : {draft, draft + "-journal", path_ + "-journal"}) fs::remove(left);
  const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  ::close(os::check(::open(draft.c_str(), flags, S_IRUSR | S_IWUSR), "create"));
  database_.emplace(draft);
  migrate(0);
  commit(imported);
  database_.reset();
  fs::rename(draft, path_);
  os::check(fsync(lock_.get()), "sync");
}

void AdminStore::check() {
  const auto pragma = [&](const std::string& name) { return database_->run("PRAGMA " + name).at(0).at(0); };
  if (pragma("application_id") != kApplicationId)
    throw Sqlite::Error("it is not a database of relan's", /*damaged=*/true);
  const size_t version = parse_decimal(pragma("user_version"), SIZE_MAX).value_or(0);
  if (version > kMigrations.size()) {
    throw std::runtime_error(printable(path_) + " is of a newer relan: its version is " +
                             std::to_string(version) + ", and this one knows " +
                             std::to_string(kMigrations.size()) +
                             ". Update relan, or put an older backup in its place");
  }
  if (const std::string result = pragma("integrity_check(1)"); result != "ok")
    throw Sqlite::Error(result.c_str(), /*damaged=*/true);
  if (version < kMigrations.size()) migrate(version);
}

void AdminStore::migrate(size_t from_version) {
  database_->transaction([&] {
    for (const char* script : std::span(kMigrations).subspan(from_version)) database_->run_script(script);
    database_->run("PRAGMA application_id = " + std::string(kApplicationId));
    database_->run("PRAGMA user_version = " + std::to_string(kMigrations.size()));
  });
}

std::vector<Sqlite::Row> AdminStore::read(const std::string& query) {
  try {
    return database_->run(query);
  } catch (const Sqlite::Error& error) {
    throw ApiError(500, explain(path_, error));
  }
}

std::vector<StoredGame> AdminStore::games() {
  std::vector<StoredGame> games;
  for (const auto& row : read("SELECT id, created, settings FROM games ORDER BY place"))
    games.push_back({row[0], row[1], row[2]});
  return games;
}

std::vector<BanRecord> AdminStore::bans() {
  std::vector<BanRecord> bans;
  for (const auto& row : read("SELECT id, name, ip, mac, at, who FROM bans ORDER BY place"))
    bans.push_back({row[0], row[1], row[2], row[3], row[4], row[5]});
  return bans;
}

std::set<std::string> AdminStore::lifted_bans() {
  std::set<std::string> ids;
  for (const auto& row : read("SELECT id FROM lifted_bans")) ids.insert(row[0]);
  return ids;
}

std::vector<AuditEntry> AdminStore::audit_before(uint64_t id, size_t count) {
  const auto number = [](const std::string& text) { return parse_decimal(text, INT64_MAX).value_or(0); };
  std::vector<AuditEntry> entries;
  const uint64_t last_stored = number(read("SELECT max(place) FROM audit").at(0).at(0));
  const std::vector<AuditEntry> waiting = backlog().audit;
  for (size_t i = waiting.size(); i > 0 && entries.size() < count; --i) {
    if (last_stored + i < id) entries.emplace_back(waiting[i - 1]).id = last_stored + i;
  }
  const std::string query = "SELECT who, action, session, detail, at, place FROM audit WHERE place < " +
                            std::to_string(id) + " ORDER BY place DESC LIMIT ";
  for (const auto& row : read(query + std::to_string(count - entries.size())))
    entries.push_back({row[0], row[1], row[2], row[3], row[4], number(row[5])});
  return entries;
}

std::map<std::string, std::string> AdminStore::game_names() {
  std::map<std::string, std::string> names;
  // The detail of these two actions is the game's name.
  for (const auto& row :
       read("SELECT session, detail FROM audit WHERE action IN ('create', 'delete') ORDER BY place"))
    names[row[0]] = row[1];
  for (const auto& row : read("SELECT id, json_extract(settings, '$.name') FROM games "
                              "WHERE json_valid(settings) AND json_type(settings, '$.name') = 'text'"))
    names[row[0]] = row[1];
  return names;
}

void AdminStore::write_or_refuse(const StoreChanges& changes) {
  retry();  // first, so that an older change of a record cannot overwrite this one later
  if (!failure_.empty()) throw ApiError(507, failure_);
  commit(changes);
}

void AdminStore::write(const StoreChanges& changes) {
  unstored_.append(changes);
  std::vector<AuditEntry>& audit = unstored_.audit;
  const size_t excess = audit.size() - std::min(audit.size(), kMaxUnstoredEntries);
  audit.erase(audit.begin(), audit.begin() + static_cast<ptrdiff_t>(excess));
  lost_entries_ += excess;
  flush();
}

void AdminStore::retry() {
  if (!failure_.empty()) flush();
}

void AdminStore::flush() {
  try {
    commit(backlog());
    unstored_ = {};
    lost_entries_ = 0;
    failure_.clear();
  } catch (const ApiError& failure) {
    failure_ = failure.what();
  }
}

StoreChanges AdminStore::backlog() const {
  StoreChanges changes = unstored_;
  if (lost_entries_ > 0) {
    const std::string detail = std::to_string(lost_entries_) + " entries could not be stored";
    changes.audit.insert(changes.audit.begin(), {"relan", "lose", {}, detail, changes.audit.front().at});
  }
  return changes;
}

std::string AdminStore::unstored() const {
  if (failure_.empty()) return {};
  return "changes are in effect but not stored, so a restart would lose them: " + unstored_.summary() + ". " +
         failure_;
}

void AdminStore::replace_lifted_bans(const std::set<std::string>& records) {
  std::set<std::string> missing = records;
  for (const auto& row : database_->run("SELECT id FROM lifted_bans")) {
    if (missing.erase(row[0]) == 0) database_->run("DELETE FROM lifted_bans WHERE id = ?", {row[0]});
  }
  for (const std::string& record : missing) database_->run("INSERT INTO lifted_bans VALUES (?)", {record});
}

void AdminStore::commit(const StoreChanges& changes) {
  Sqlite& sql = *database_;
  const auto apply = [&] {
    for (const StoredGame& game : changes.games) {
      sql.run(
          "INSERT INTO games (id, created, settings) VALUES (?, ?, ?) "
          "ON CONFLICT (id) DO UPDATE SET settings = excluded.settings",
          {game.id, game.created, game.settings});
    }
    for (const std::string& id : changes.removed_games) sql.run("DELETE FROM games WHERE id = ?", {id});
    for (const BanRecord& ban : changes.bans) {
      sql.run("INSERT OR IGNORE INTO bans (id, name, ip, mac, at, who) VALUES (?, ?, ?, ?, ?, ?)",
              {ban.id, ban.name, ban.ip, ban.mac, ban.at, ban.by});
    }
    for (const std::string& id : changes.removed_bans) sql.run("DELETE FROM bans WHERE id = ?", {id});
    if (changes.lifted_bans) replace_lifted_bans(*changes.lifted_bans);
    for (const AuditEntry& entry : changes.audit) {
      sql.run("INSERT INTO audit (at, who, action, session, detail) VALUES (?, ?, ?, ?, ?)",
              {entry.at, entry.who, entry.action, entry.session, shortened(entry.detail)});
    }
    sql.run("DELETE FROM audit WHERE place <= (SELECT max(place) FROM audit) - " +
            std::to_string(kMaxAuditEntries));
  };
  try {
    sql.transaction(apply);
  } catch (const Sqlite::Error& error) {
    throw ApiError(error.is_damage ? 500 : 507, explain(path_, error));
  }
}

}  // namespace relan::admin
