#include "apps/library/linux/menu.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "apps/library/linux/desktop_entry.h"
#include "apps/library/linux/places.h"
#include "apps/library/sources.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

constexpr size_t kMaxMenuDepth = 8;
constexpr size_t kMaxMenuFiles = 20000;

// The names of programs and Flatpak applications.
constexpr std::string_view kLaunchers =
    "relan,steam,steam-runtime,steam-native,bin_steam.sh,com.valvesoftware.Steam,lutris,net.lutris.Lutris,"
    "heroic,"
    "heroic-run,com.heroicgameslauncher.hgl";
constexpr std::string_view kDosboxes =
    "dosbox,dosbox-x,dosbox-staging,com.dosbox.DOSBox,com.dosbox_x.DOSBox-X,io.github.dosbox-staging";

DesktopEntry read_desktop_entry(const Path& file) {
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    if (locale.empty()) locale = environment_variable(name);
  }
  return parse_desktop_entry(read_file(file, kMaxDesktopEntrySize).value_or(""), locale, file);
}

// A launcher that is already running would start the game outside the room.
bool starts_launcher(const DesktopEntry& entry, const Path& file) {
  const std::string program = lower_name(entry.command.front());
  if (list_contains(kLaunchers, program) || list_contains(kLaunchers, file.stem().native())) return true;
  // DOSBox with arguments is a game.
  if (list_contains(kDosboxes, file.stem().native()) ||
      (list_contains(kDosboxes, program) && entry.command.size() == 1))
    return true;
  return std::ranges::any_of(entry.command, [&](const std::string& word) {
    const auto has = [&](const char* part) { return word.find(part) != std::string::npos; };
    return has("steam://") || has("heroic://") || has("itch://") || has("lutris:rungame") ||
           word.starts_with("lutris:") || (program == "flatpak" && list_contains(kLaunchers, word));
  });
}

bool starts_wine(const DesktopEntry& entry) {
  return list_contains("wine,wine64,wine-stable,wine-development", lower_name(entry.command.front()));
}

// Returns nullopt if the program is not installed.
std::optional<Game> game_of_entry(const DesktopEntry& entry) {
  const std::string& name = entry.command.front();
  const bool is_relative = name.find('/') != std::string::npos && !name.starts_with('/');
  const Path program = find_program(is_relative ? (Path(entry.folder) / name).string() : name);
  if (program.empty() || (!entry.try_exec.empty() && find_program(entry.try_exec).empty()))
    return std::nullopt;
  Game game{.title = entry.name.empty() ? game_of_program(program, Kind::kNative).title : entry.name,
            .program = program,
            .arguments = {entry.command.begin() + 1, entry.command.end()},
            .folder = entry.folder,
            .environment = entry.environment,
            .needs_terminal = entry.needs_terminal,
            .icon = entry.icon};
  if (starts_wine(entry) && !game.arguments.empty() && game.arguments.front().starts_with('/') &&
      is_file(game.arguments.front())) {
    game.kind = Kind::kWindows;
    game.wine = std::exchange(game.program, game.arguments.front());
    game.arguments.erase(game.arguments.begin());
  }
  return game;
}

// Wine's own entries start a shortcut, and have no Categories. Their Path is the program's folder, and their
// StartupWMClass is its name. The files of GOG and of common game libraries show that it is a game.
std::optional<Game> game_of_wine_entry(const DesktopEntry& entry) {
  constexpr std::string_view kGameFiles =
      "binkw32.dll,bink2w64.dll,smackw32.dll,mss32.dll,fmod.dll,fmodex.dll,openal32.dll,unityplayer.dll,"
      "steam_api.dll,steam_api64.dll,storm.dll";
  const Path folder = Path(entry.folder).lexically_normal();
  const Path wine = find_program(entry.command.front());
  if (!folder.is_absolute() || wine.empty()) return std::nullopt;
  // GOG's DOS games start in the subfolder that has DOSBox.
  std::optional<Game> game = gog_game_in(lower_name(folder) == "dosbox" ? folder.parent_path() : folder);
  if (!game) {
    const std::string name = to_lower(entry.window_class);
    const Path program = follow_windows_path(folder, name);
    const auto is_game_file = [&](const Path& file) { return list_contains(kGameFiles, lower_name(file)); };
    const auto is_in_name = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (!name.ends_with(".exe") || !is_file(program) ||
        !std::ranges::any_of(list_folder(folder), is_game_file) ||
        std::ranges::any_of(std::array{"unins", "unwise", "setup", "config", "update"}, is_in_name))
      return std::nullopt;
    game = game_of_program(program, Kind::kWindows);
    game->title = entry.name;
    game->icon = entry.icon;
  }
  game->wine = wine;
  game->environment = entry.environment;
  return game;
}

class MenuReader {
 public:
  explicit MenuReader(Findings& findings) : findings_(findings) {}

  // An entry's id is its path below applications/, with '-' for each '/'.
  void add_folder(const Path& folder, const std::string& id_prefix, size_t depth) {
    if (depth > kMaxMenuDepth || !folders_.insert(real_path(folder)).second) return;
    for (const Path& path : list_folder(folder)) {
      if (++files_ > kMaxMenuFiles) return;
      const std::string id = id_prefix + path.filename().native();
      if (!id.ends_with(".desktop")) {
        if (is_folder(path)) add_folder(path, id + "-", depth + 1);
      } else if (is_file(path) && ids_.insert(id).second) {
        add_file(path, id);
      }
    }
  }

 private:
  void add_file(const Path& file, const std::string& id) {
    const DesktopEntry entry = read_desktop_entry(file);
    if (!entry.is_shown || entry.command.empty()) return;
    if ((!entry.is_game && !starts_wine(entry)) || starts_launcher(entry, file)) return;
    std::optional<Game> game = entry.is_game ? game_of_entry(entry) : game_of_wine_entry(entry);
    if (!game) return;
    if (game->id.empty()) game->id = "desktop:" + id;
    findings_.games.push_back(std::move(*game));
  }

  Findings& findings_;
  std::set<std::string> ids_;  // the first file with an id overrides the others, even if it is hidden
  std::set<Path> folders_;     // links may lead to a folder again
  size_t files_ = 0;
};

}  // namespace

void add_menu_games(Findings& findings) {
  MenuReader reader(findings);
  for (const Path& folder : data_folders()) reader.add_folder(folder / "applications", "", 0);
}

Game describe_desktop_file(const Path& file) {
  const DesktopEntry entry = read_desktop_entry(file);
  if (entry.command.empty())
    refuse_program(file, "does not say which program to start. Choose the game's program.");
  if (starts_launcher(entry, file)) {
    refuse_program(file,
                   "starts a launcher, which would run the game outside the room. Pick the game from the "
                   "list, or choose the game's own program.");
  }
  const std::optional<Game> game = game_of_entry(entry);
  if (!game)
    refuse_program(file,
                   "starts a program that is not installed. Install the game again, or choose its program.");
  return *game;
}

}  // namespace relan::library
