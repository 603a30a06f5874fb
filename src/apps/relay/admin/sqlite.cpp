#include "apps/relay/admin/sqlite.h"

#include <sqlite3.h>

namespace relan::admin {

Sqlite::Sqlite(const std::string& path) : database_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  database_.reset(opened);
  check(result);
  // A backup tool may hold a read lock.
  sqlite3_busy_timeout(opened, 3000);
}

void Sqlite::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  throw Error(sqlite3_errmsg(database_.get()),
              result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR);
}

std::vector<Sqlite::Row> Sqlite::run(const std::string& statement,
                                     std::initializer_list<std::string_view> values) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(database_.get(), statement.c_str(), -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  int place = 0;
  for (const std::string_view value : values)
    check(sqlite3_bind_text(prepared, ++place, value.empty() ? "" : &value.front(),
                            static_cast<int>(value.size()), nullptr));
  std::vector<Row> rows;
  for (int result = sqlite3_step(prepared); result != SQLITE_DONE; result = sqlite3_step(prepared)) {
    check(result);
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, column));
      row.emplace_back(text == nullptr ? "" : text);
    }
  }
  return rows;
}

void Sqlite::run_script(const std::string& statements) {
  check(sqlite3_exec(database_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Sqlite::transaction(const std::function<void()>& changes) {
  run("BEGIN IMMEDIATE");
  try {
    changes();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace relan::admin
