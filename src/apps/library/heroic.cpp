// Turns the games that Heroic has installed into commands that start them without Heroic.
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/library/sources.h"
#include "apps/library/system.h"
#include "apps/library/tree.h"
#include "core/bytes/text.h"

#ifndef _WIN32
#include "apps/library/linux/places.h"
#endif

namespace relan::library {
namespace {

class HeroicReader {
 public:
  HeroicReader(const Path& folder, Findings& findings)
      : folder_(folder), findings_(findings), defaults_(read(folder / "config.json")["defaultSettings"]) {}

  void add_gog_games() {
    const Tree file = read(folder_ / "gog_store" / "installed.json");
    for (const Tree& entry : file["installed"].children) {
      const Path folder = path_of(entry["install_path"].text);
      if (entry["is_dlc"].text == "true" || !folder.is_absolute()) continue;
      if (std::optional<Game> game = gog_game_in(folder)) add(std::move(*game), entry["appName"].text, "");
    }
  }

  void add_epic_games() {
    const Tree file = read(folder_ / "legendaryConfig" / "legendary" / "installed.json");
    for (const Tree& entry : file.children) {
      const Path folder = path_of(entry["install_path"].text);
      if (entry["is_dlc"].text == "true" || !folder.is_absolute()) continue;
      Game game = game_of_program(follow_windows_path(folder, entry["executable"].text), kKindOfExe);
      game.arguments = windows::split_arguments(entry["launch_parameters"].text).value_or(game.arguments);
      add(std::move(game), entry.key, entry["title"].text);
    }
  }

  void add_sideloaded_games() {
    const Tree file = read(folder_ / "sideload_apps" / "library.json");
    for (const Tree& entry : file["games"].children) {
      const Tree& install = entry["install"];
      const Kind kind =
          equals_ignoring_case(install["platform"].text, "windows") ? kKindOfExe : Kind::kNative;
      if (entry["is_installed"].text != "false")
        add(game_of_program(path_of(install["executable"].text), kind), entry["app_name"].text,
            entry["title"].text);
    }
  }

 private:
  Tree read(const Path& file) { return read_tree(file, parse_json, "Heroic", findings_); }

  // `name` is Heroic's identifier of the game.
  void add(Game game, const std::string& name, const std::string& title) {
    const Tree file = read(folder_ / "GamesConfig" / path_of(name + ".json"));
    const auto setting = [&](std::string_view key) -> const Tree& {
      const Tree& own = file[name][key];
      return own.key.empty() ? defaults_[key] : own;
    };
    if (const Path other = path_of(setting("targetExe").text); is_file(other)) {
      game.program = text_of_path(other);
      game.folder = text_of_path(other.parent_path());
    }
    if (name.empty() || !is_file(path_of(game.program))) return;
    game.id = "heroic:" + name;
    game.source = "Heroic";
    if (!title.empty()) game.title = title;
    if (const auto more = split_arguments(setting("launcherArgs").text))
      game.arguments.insert(game.arguments.end(), more->begin(), more->end());
    for (const Tree& variable : setting("enviromentOptions").children) {  // Heroic's spelling
      if (!variable["key"].text.empty()) game.environment[variable["key"].text] = variable["value"].text;
    }
    for (const char* extension : {".png", ".jpg"}) {
      const Path icon = folder_ / "icons" / path_of(name + extension);
      if (game.icon.empty() && is_file(icon)) game.icon = text_of_path(icon);
    }
#ifndef _WIN32
    if (game.kind == Kind::kWindows)
      set_wine(game, setting("wineVersion"), expand_home(setting("winePrefix").text));
#endif
    findings_.games.push_back(std::move(game));
  }

#ifndef _WIN32
  static void set_wine(Game& game, const Tree& build, Path prefix) {
    const Path program = build["bin"].text;
    if (build["type"].text == "proton") {
      // The program is then Proton's script, which keeps Wine's prefix in a subfolder.
      game.wine = wine_in(program.parent_path());
      if (prefix.is_absolute() && is_folder(prefix / "pfx")) prefix /= "pfx";
    } else if (is_file(program)) {
      game.wine = program;
    }
    if (prefix.is_absolute()) game.environment["WINEPREFIX"] = prefix;
  }
#endif

  Path folder_;
  Findings& findings_;
  Tree defaults_;  // for the settings that a game's own file leaves out
};

}  // namespace

void add_heroic_games(const Path& folder, Findings& findings) {
  HeroicReader reader(folder, findings);
  reader.add_gog_games();
  reader.add_epic_games();
  reader.add_sideloaded_games();
}

}  // namespace relan::library
