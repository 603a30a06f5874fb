#include "apps/library/linux/lutris.h"

#include <sqlite3.h>

#include <memory>

#include "apps/library/linux/places.h"
#include "apps/library/sources.h"

namespace relan::library {
namespace {

constexpr size_t kMaxLutrisDatabaseSize = 256 * kMiB;
constexpr int kLutrisLockWaitMs = 200;

struct LutrisRow {
  std::string name;
  std::string slug;
  std::string runner;
  std::string directory;
  std::string config;  // the name of the game's YAML file, without ".yml"
};

std::optional<std::vector<LutrisRow>> read_lutris_rows(const Path& file) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) > kMaxLutrisDatabaseSize) return std::nullopt;
  sqlite3* database = nullptr;
  const int opened = sqlite3_open_v2(file.c_str(), &database, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_owner(database, sqlite3_close);
  if (opened != SQLITE_OK) return std::nullopt;
  sqlite3_busy_timeout(database, kLutrisLockWaitMs);

  sqlite3_stmt* query = nullptr;
  const char* const sql =
      "SELECT name, slug, runner, directory, configpath FROM games "
      "WHERE installed = 1 AND runner IN ('linux', 'wine', 'dosbox') LIMIT ?";
  if (sqlite3_prepare_v2(database, sql, -1, &query, nullptr) != SQLITE_OK) return std::nullopt;
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> query_owner(query, sqlite3_finalize);
  sqlite3_bind_int(query, 1, kMaxFoundGames);
  const auto column = [&](int index) -> std::string {
    const unsigned char* text = sqlite3_column_text(query, index);
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
  };
  std::vector<LutrisRow> rows;
  int status = 0;
  while ((status = sqlite3_step(query)) == SQLITE_ROW)
    rows.push_back({column(0), column(1), column(2), column(3), column(4)});
  if (status != SQLITE_DONE) return std::nullopt;
  return rows;
}

// Returns an empty path for the system's Wine, and for a build that is gone.
Path lutris_wine(const Tree& settings, const Path& runners) {
  const std::string& version = settings["version"].text;
  if (version.empty() || version == "system") return {};
  if (version == "custom") return find_program(expand_home(settings["custom_wine_path"].text));
  if (version.starts_with("winehq-")) return wine_in("/opt/wine-" + version.substr(7));
  for (const Path& builds :
       {runners / "wine", runners / "proton", home_folder() / ".steam/root/compatibilitytools.d"}) {
    if (Path wine = wine_in(builds / version); !wine.empty()) return wine;
  }
  return {};
}

// Lutris's default prefix is the one that contains the program.
Path prefix_around(const std::string& program) {
  const size_t drive = program.find("/drive_c/");
  return drive == std::string::npos ? "" : program.substr(0, drive);
}

void set_dosbox_options(Game& game, const Path& config_file) {
  std::vector<std::string>& options = game.dosbox_options;
  if (lower_extension(game.program) == ".conf") options = {"-conf", game.program};
  if (!config_file.empty()) options.insert(options.end(), {"-conf", config_file});
  // Lutris gives the arguments to DOSBox, and not to the game.
  options.insert(options.end(), game.arguments.begin(), game.arguments.end());
  game.arguments.clear();
}

std::optional<Game> lutris_game(const LutrisRow& row, const Tree& file) {
  const Tree& settings = file["game"];
  const auto path_at = [&](std::string_view key) {
    const std::string& text = settings[key].text;
    return text.empty() ? Path() : expand_home(row.directory) / expand_home(text);
  };
  const bool is_dos = row.runner == "dosbox";
  const Kind kind = row.runner == "wine" ? Kind::kWindows : Kind::kNative;
  Path program = path_at(is_dos ? "main_file" : "exe");
  if (!program.is_absolute()) program = find_program(program);
  if (kind == Kind::kWindows && !is_file(program)) program = follow_windows_path("/", program.native());
  if (!is_file(program)) return std::nullopt;

  Game game = game_of_program(program, is_dos ? Kind::kDos : kind);
  game.id = "lutris:" + row.config;
  game.source = "Lutris";
  if (!row.name.empty()) game.title = row.name;
  if (const Path folder = path_at("working_dir"); !folder.empty()) game.folder = folder;
  for (const Tree& variable : file["system"]["env"].children) {
    if (!variable.key.empty()) game.environment[variable.key] = variable.text;
  }
  game.arguments = split_arguments(settings["args"].text).value_or(game.arguments);
  if (is_dos) {
    set_dosbox_options(game, path_at("config_file"));
  } else if (kind == Kind::kWindows) {
    const Path prefix = settings["prefix"].text.empty() ? prefix_around(program) : path_at("prefix");
    if (!prefix.empty()) game.environment["WINEPREFIX"] = prefix;
  }
  return game;
}

}  // namespace

void add_lutris_games(const Path& data, const Path& config, Findings& findings) {
  const Path database = data / "lutris/pga.db";
  if (!is_file(database)) return;
  const std::optional<std::vector<LutrisRow>> rows = read_lutris_rows(database);
  if (!rows) return report_unreadable(database, "Lutris", findings);
  // Newer installations keep their settings with their data.
  const Path settings = (is_folder(config / "lutris") ? config : data) / "lutris";
  const Tree defaults = read_tree(settings / "runners/wine.yml", parse_yaml);
  for (const LutrisRow& row : *rows) {
    const Tree file = read_tree(settings / "games" / (row.config + ".yml"), parse_yaml, "Lutris", findings);
    std::optional<Game> game = lutris_game(row, file);
    if (!game) continue;
    if (game->kind == Kind::kWindows)
      game->wine = lutris_wine((file["wine"]["version"].text.empty() ? defaults : file)["wine"],
                               data / "lutris/runners");
    for (const Path& icon : {data / "icons/hicolor/128x128/apps" / ("lutris_" + row.slug + ".png"),
                             data / "lutris/coverart" / (row.slug + ".jpg")}) {
      if (game->icon.empty() && is_file(icon)) game->icon = icon;
    }
    findings.games.push_back(std::move(*game));
  }
}

}  // namespace relan::library
