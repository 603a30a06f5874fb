// Where Linux keeps launchers, games and icons, and which of its files are programs.
#include "apps/library/system.h"

#include "apps/library/icons.h"
#include "apps/library/linux/lutris.h"
#include "apps/library/linux/menu.h"
#include "apps/library/linux/places.h"
#include "apps/library/sources.h"
#include "core/bytes/text.h"

namespace relan::library {

std::vector<Path> steam_folders() {
  const Path flatpak = flatpak_home("com.valvesoftware.Steam");
  return {home_folder() / ".steam/steam",
          home_folder() / ".steam/root",
          home_folder() / ".steam/debian-installation",
          data_home() / "Steam",
          flatpak / ".local/share/Steam",
          flatpak / "data/Steam",
          home_folder() / "snap/steam/common/.local/share/Steam"};
}

std::vector<Path> heroic_folders() {
  return {config_home() / "heroic", flatpak_home("com.heroicgameslauncher.hgl") / "config/heroic"};
}

void add_system_games(Findings& findings) {
  add_lutris_games(data_home(), config_home(), findings);
  const Path flatpak = flatpak_home("net.lutris.Lutris");
  add_lutris_games(flatpak / "data", flatpak / "config", findings);
  for (const char* place : {"GOG Games", ".wine/drive_c/GOG Games"}) {
    for (const Path& folder : list_folder(home_folder() / place)) {
      if (std::optional<Game> game = gog_game_in(folder)) findings.games.push_back(std::move(*game));
    }
  }
  add_menu_games(findings);
}

Game describe_other_program(const Path& file, std::string_view head) {
  const std::string extension = lower_extension(file);
  if (extension == ".desktop") return describe_desktop_file(file);
  const bool is_elf = head.starts_with("\177ELF");  // an AppImage is one too
  if (!is_elf && !head.starts_with("#!") && extension != ".sh")
    refuse_program(file, "is not a program. Choose the file that starts the game, such as its .sh or .exe.");
  if (is_elf && (extension == ".so" || lower_name(file).find(".so.") != std::string::npos))
    refuse_program(file, "is a library, which is only a part of a program. Choose the game's program.");
  if (!is_executable(file)) {
    refuse_program(file, "is not marked as a program. Allow it to run in its properties, or with: chmod +x " +
                             printable(join_arguments({file}), 4 * kKiB));
  }
  return game_of_program(file, Kind::kNative);
}

// Every application has to install its icon in the theme hicolor, so the desktop's own theme is not needed.
std::optional<Icon> load_named_icon(const std::string& name) {
  if (name.find('/') != std::string::npos) return std::nullopt;
  std::vector<std::string> places;
  for (const char* size :
       {"128x128", "96x96", "256x256", "192x192", "scalable", "72x72", "64x64", "512x512", "48x48", "32x32"})
    places.push_back(std::string("icons/hicolor/") + size + "/apps");
  places.insert(places.end(), {"icons", "pixmaps", "icons/hicolor/24x24/apps", "icons/hicolor/16x16/apps"});
  const std::vector<Path> folders = data_folders();
  for (const std::string& place : places) {
    for (const Path& folder : folders) {
      // Some entries give the extension, although they should not.
      for (const char* extension : {".png", ".svg", ".xpm", ""}) {
        if (std::optional<Icon> icon = read_icon(folder / place / (name + extension))) return icon;
      }
    }
  }
  return std::nullopt;
}

}  // namespace relan::library
