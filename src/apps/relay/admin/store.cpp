#include "apps/relay/admin/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "apps/relay/server/ban_list.h"
#include "core/bytes/text.h"
#include "platform/os/random.h"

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

// Truncates to kMaxDetail bytes at a UTF-8 character boundary.
std::string_view shortened(std::string_view text) {
  size_t size = std::min(text.size(), AdminStore::kMaxDetail);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

constexpr size_t kMaxName = 256;

json::object without_empty(std::initializer_list<std::pair<const char*, const std::string&>> members) {
  json::object object;
  for (const auto& [name, text] : members) {
    if (!text.empty()) object[name] = text;
  }
  return object;
}

std::string or_else(const std::string& text, const std::string& other) { return text.empty() ? other : text; }

}  // namespace

BanRecord BanRecord::parse(const JsonFields& fields) {
  BanRecord ban{.id = or_else(fields.text("id", 16), to_hex(os::random_bytes<8>())),
                .name = or_else(fields.text("name", kMaxName), "MANUAL-BAN"),
                .at = or_else(fields.text("at", 40), timestamp()),
                .by = fields.text("by", kMaxName)};
  if (const std::string ip = fields.text("ip", 64); !trim(ip).empty()) {
    const auto range = link::AddressRange::parse(ip);
    if (!range)
      throw ApiError(400,
                     "ip takes an address or a network, such as 192.0.2.7, 192.0.2.0/24 or 2001:db8::/64");
    ban.ip = range->to_string();
  }
  if (const std::string mac = fields.text("mac", 64); !trim(mac).empty()) {
    ban.mac = server::normal_mac(mac).value_or("");
    if (ban.mac.empty()) throw ApiError(400, "mac takes twelve hex digits, such as 02:00:5e:10:00:01");
  }
  if (ban.ip.empty() && ban.mac.empty()) throw ApiError(400, "a ban needs an ip or a mac");
  return ban;
}

json::object BanRecord::to_json() const {
  return without_empty({{"id", id}, {"name", name}, {"ip", ip}, {"mac", mac}, {"at", at}, {"by", by}});
}

AuditEntry AuditEntry::parse(const JsonFields& fields) {
  return {fields.text("who"), fields.text("action"), fields.text("session"),
          fields.text("detail", 128 * kKiB), or_else(fields.text("at"), timestamp())};
}

json::object AuditEntry::to_json() const {
  return without_empty(
      {{"at", at}, {"who", who}, {"action", action}, {"session", session}, {"detail", detail}});
}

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
    throw std::runtime_error(explain(path_, error));
  } catch (const std::system_error& error) {
    throw std::runtime_error("cannot keep the state in '" + printable(folder.value_or("").native()) + "': " +
                             error.code().message() + ". Give --data a folder that this user may write to");
  }
}

void AdminStore::open(const fs::path& folder, const GameModules& modules) {
  if (create_directories(folder)) permissions(folder, fs::perms::owner_all);
  lock_.reset(os::check(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open"));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
    throw std::runtime_error("another relan uses '" + printable(folder.native()) +
                             "'. Give each its own --data");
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
  write(imported);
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

std::vector<AuditEntry> AdminStore::last_audit(size_t count) {
  std::vector<AuditEntry> entries;
  const std::string query = "SELECT who, action, session, detail, at FROM audit ORDER BY place DESC LIMIT ";
  for (const auto& row : read(query + std::to_string(count)))
    entries.push_back({row[0], row[1], row[2], row[3], row[4]});
  std::ranges::reverse(entries);
  return entries;
}

void AdminStore::write(const StoreChanges& changes) {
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
    for (const std::string& id : changes.lifted_bans) {
      sql.run("DELETE FROM bans WHERE id = ?", {id});
      sql.run("INSERT OR IGNORE INTO lifted_bans VALUES (?)", {id});
    }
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
