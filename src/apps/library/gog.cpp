// Reads the files that GOG's installers leave in a game's folder.
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/library/sources.h"
#include "apps/library/system.h"
#include "apps/library/tree.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

// A game for Linux has start.sh, and the title on the first line of "gameinfo".
std::optional<Game> gog_linux_game(const Path& folder) {
  const std::optional<std::string> info = read_file(folder / "gameinfo", 64 * kKiB);
  if (!info || !is_file(folder / "start.sh")) return std::nullopt;
  Game game = game_of_program(folder / "start.sh", Kind::kNative);
  const std::string text = os::plain_text(*info);
  const std::string title = clean_title(text.substr(0, text.find('\n')));
  if (!title.empty()) game.title = title;
  game.id = "gog:" + text_of_path(folder.filename());  // older games' gameinfo has no number
  game.source = "GOG";
  game.icon = text_of_path(folder / "support" / "icon.png");
  return game;
}

// A game for Windows has goggame-ID.info, and so has each of its add-ons.
std::optional<Game> gog_windows_game(const Path& info_file) {
  const Tree info = read_tree(info_file, parse_json);
  const std::string& id = info["gameId"].text;
  const std::string& base_id = info["rootGameId"].text;
  if (id.empty() || (!base_id.empty() && base_id != id)) return std::nullopt;
  const Path folder = info_file.parent_path();
  for (const Tree& task : info["playTasks"].children) {
    if (task["isPrimary"].text != "true") continue;
    const Path program = follow_windows_path(folder, task["path"].text);
    if (!is_file(program)) continue;
    Game game = game_of_program(program, kKindOfExe);
    game.id = "gog:" + id;
    game.source = "GOG";
    if (!info["name"].text.empty()) game.title = info["name"].text;
    game.arguments = windows::split_arguments(task["arguments"].text).value_or(game.arguments);
    game.folder = text_of_path(follow_windows_path(folder, task["workingDir"].text));
    game.icon = text_of_path(Path(info_file).replace_extension(".ico"));
    return game;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Game> gog_game_in(const Path& folder) {
  if (std::optional<Game> game = gog_linux_game(folder)) return game;
  for (const Path& file : list_folder(folder)) {
    if (file.extension() != ".info" || !lower_name(file).starts_with("goggame-")) continue;
    if (std::optional<Game> game = gog_windows_game(file)) return game;
  }
  return std::nullopt;
}

}  // namespace relan::library
