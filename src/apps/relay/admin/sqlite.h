#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct sqlite3;

namespace relan::admin {

// A connection to an SQLite database. Errors throw Sqlite::Error.
class Sqlite {
 public:
  using Row = std::vector<std::string>;

  struct Error : std::runtime_error {
    Error(const char* text, bool damaged) : std::runtime_error(text), is_damage(damaged) {}

    bool is_damage;  // the file's contents are at fault, not the disk or a lock
  };

  explicit Sqlite(const std::string& path);

  // Runs one statement, binding a value to each '?'.
  std::vector<Row> run(const std::string& statement, std::initializer_list<std::string_view> values = {});
  void run_script(const std::string& statements);
  // Commits what `changes` does, or rolls back if `changes` throws.
  void transaction(const std::function<void()>& changes);

 private:
  void check(int result) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace relan::admin
