#include "apps/library/search.h"

#include <set>

#include "apps/library/sources.h"
#include "apps/library/system.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

// Only the folder's links are resolved, since one script may start several games by the names of its links.
std::string identity_of_program(const Game& game) {
  const Path program = path_of(game.program);
  return to_lower(text_of_path(real_path(program.parent_path()) / program.filename()));
}

// Two sources list the same game if they start the same program, with the same arguments or title. Within
// one source, such entries are the player's own variants.
std::vector<Game> without_repeats(std::vector<Game> found) {
  std::vector<Game> games;
  std::set<std::string> ids;
  std::map<std::vector<std::string>, std::string> sources;  // the first to list a command or a title
  for (Game& game : found) {
    if (games.size() == kMaxFoundGames) break;
    game.id = valid_utf8(game.id);
    game.title = clean_title(game.title);
    if (game.title.empty()) game.title = clean_title(game.id);
    if (!ids.insert(game.id).second) continue;
    if (game.kind != Kind::kSteam) {
      std::vector<std::string> command = game.arguments;
      std::erase(command, "");  // GOG's desktop entries pass an empty argument
      const std::string program = identity_of_program(game);
      command.insert(command.begin(), program);
      const std::string& by_command = sources.emplace(command, game.source).first->second;
      const std::string& by_title =
          sources.emplace(std::vector{program, std::string(), to_lower(game.title)}, game.source)
              .first->second;
      if (by_command != game.source || by_title != game.source) continue;
    }
    games.push_back(std::move(game));
  }
  return games;
}

}  // namespace

Findings find_games() {
  Findings findings;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      findings.problems.push_back("The search for games failed in part (" + printable(error.what()) +
                                  "). If a game is missing, add it yourself.");
    }
  };
  // The first source to list a game wins, so those that know the most about a game come first.
  attempt([&] { add_steam_games(steam_folders(), findings); });
  attempt([&] {
    for (const Path& folder : heroic_folders()) add_heroic_games(folder, findings);
  });
  attempt([&] { add_system_games(findings); });
  attempt([&] { findings.games = without_repeats(std::move(findings.games)); });
  return findings;
}

}  // namespace relan::library
