// Finds the games in Steam's libraries.
#include <set>

#include "apps/library/sources.h"
#include "apps/library/tree.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

constexpr size_t kMaxSteamLibraries = 64;
constexpr uint64_t kFullyInstalled = 4;  // a bit of StateFlags

std::optional<uint64_t> number_in(std::string_view text) { return parse_decimal(text, UINT64_MAX); }

std::vector<Path> libraries_of(const Path& steam, Findings& findings) {
  std::vector<Path> libraries{steam};
  for (const char* place : {"steamapps", "config"}) {
    const Tree file = read_tree(steam / place / "libraryfolders.vdf", parse_vdf, "Steam", findings);
    for (const Tree& entry : file["libraryfolders"].children) {
      // Until 2021, a library was only its path.
      const Path path = path_of(entry.children.empty() ? entry.text : entry["path"].text);
      if (number_in(entry.key) && path.is_absolute()) libraries.push_back(path);
    }
  }
  return libraries;
}

// Returns localconfig.vdf of the user who signed in last.
Tree settings_of_last_user(const Path& steam) {
  const Tree file = read_tree(steam / "config" / "loginusers.vdf", parse_vdf);
  std::tuple<bool, uint64_t, uint64_t> last;
  for (const Tree& user : file["users"].children) {
    last = std::max(last, {user["MostRecent"].text == "1", number_in(user["Timestamp"].text).value_or(0),
                           number_in(user.key).value_or(0)});
  }
  const auto account = static_cast<uint32_t>(std::get<2>(last));  // the low half of the Steam ID
  return read_tree(steam / "userdata" / std::to_string(account) / "config" / "localconfig.vdf", parse_vdf);
}

// Prefers the square icon to the library's pictures.
Path steam_picture(const Path& steam, const std::string& id) {
  const Path cache = steam / "appcache" / "librarycache";
  // Since 2025, each game has a folder. The icon is named by its SHA-1, and a picture may be in a subfolder.
  const std::vector<Path> entries = list_folder(cache / id);
  for (const Path& entry : entries) {
    if (entry.stem().native().size() == 40 && entry.extension() == ".jpg") return entry;
  }
  for (const std::string name : {"icon.jpg", "library_600x900.jpg", "library_capsule.jpg", "header.jpg"}) {
    std::vector<Path> places{cache / id / name, (cache / id).concat("_").concat(name)};
    for (const Path& entry : entries) places.push_back(entry / name);
    const auto found = std::ranges::find_if(places, is_file);
    if (found != places.end()) return *found;
  }
  return {};
}

// A manifest does not say whether it is a game's. Proton and most runtimes have a toolmanifest.vdf.
bool is_steam_tool(const Game& game) {
  constexpr std::string_view kRedistributablesAndSteamVr = "228980,250820";
  return list_contains(kRedistributablesAndSteamVr, game.steam_id) ||
         game.title.starts_with("Steam Linux Runtime") ||
         (game.title.starts_with("Proton ") && game.title.ends_with(" Runtime")) ||
         is_file(path_of(game.folder) / "toolmanifest.vdf");
}

std::optional<Game> game_of_manifest(const Tree& app, const Path& library) {
  const std::string& id = app["appid"].text;
  const std::string& name = app["installdir"].text;
  const Path folder = library / "steamapps" / "common" / path_of(name);
  const bool installed = (number_in(app["StateFlags"].text).value_or(0) & kFullyInstalled) != 0;
  if (!number_in(id) || !installed || name.empty() || !is_folder(folder)) return std::nullopt;
  Game game{.id = "steam:" + id,
            .title = app["name"].text.empty() ? name : app["name"].text,
            .source = "Steam",
            .kind = Kind::kSteam,
            .folder = text_of_path(folder),
            .steam_id = id,
            .steam_build = number_in(app["buildid"].text) ? app["buildid"].text : ""};
  if (is_steam_tool(game)) return std::nullopt;
  return game;
}

void add_steam_library(const Path& steam, const Path& library, const Tree& settings, Findings& findings) {
  const Tree& apps = settings["UserLocalConfigStore"]["Software"]["Valve"]["Steam"]["apps"];
  for (const Path& file : list_folder(library / "steamapps")) {
    if (file.extension() != ".acf" || !lower_name(file).starts_with("appmanifest_")) continue;
    std::optional<Game> game =
        game_of_manifest(read_tree(file, parse_vdf, "Steam", findings)["AppState"], library);
    if (!game) continue;
    game->icon = text_of_path(steam_picture(steam, game->steam_id));
    game->steam_options = apps[game->steam_id]["LaunchOptions"].text;
    findings.games.push_back(std::move(*game));
  }
}

}  // namespace

void add_steam_games(const std::vector<Path>& folders, Findings& findings) {
  std::set<Path> seen_folders;
  std::set<Path> seen_libraries;
  for (const Path& folder : folders) {
    const Path steam = real_path(folder);
    if (!is_folder(steam) || !seen_folders.insert(steam).second) continue;
    const Tree settings = settings_of_last_user(steam);
    for (const Path& listed : libraries_of(steam, findings)) {
      const Path library = real_path(listed);
      if (seen_libraries.size() < kMaxSteamLibraries && seen_libraries.insert(library).second)
        add_steam_library(steam, library, settings, findings);
    }
  }
}

}  // namespace relan::library
