// The sources of games that both systems have. Each takes a folder, and so can be tested on either system.
#pragma once

#include "apps/library/files.h"
#include "apps/library/search.h"

namespace relan::library {

// Takes all of Steam's own folders at once, because they may share libraries.
void add_steam_games(const std::vector<Path>& folders, Findings& findings);

// `folder` has Heroic's settings.
void add_heroic_games(const Path& folder, Findings& findings);

// Describes the game that one of GOG's installers has put in `folder`.
std::optional<Game> gog_game_in(const Path& folder);

// Returns a game that starts `program` in the program's folder, with a title from their names.
Game game_of_program(const Path& program, Kind kind);

// Throws describe_program()'s error. `reason` completes a sentence that starts with the file's name.
[[noreturn]] void refuse_program(const Path& file, const std::string& reason);

}  // namespace relan::library
