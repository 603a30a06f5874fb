// Finds the games that other programs have installed. Every function blocks on the disk, and is thread-safe.
#pragma once

#include <optional>

#include "apps/library/game.h"

namespace relan::library {

inline constexpr size_t kMaxFoundGames = 5000;

struct Findings {
  std::vector<Game> games;            // each id once
  std::vector<std::string> problems;  // for the player: a launcher's list that cannot be read
};

// Searches the places that the environment, and on Windows the registry, lead to. Throws nothing.
Findings find_games();

struct Icon {
  std::string_view media_type;
  std::string bytes;  // at most 2 MiB, in a format that browsers show
};

// Loads Game::icon, or else the icon in the game's .exe.
std::optional<Icon> load_icon(const Game& game);

// Describes a file that the player has chosen, by its contents and name. Leaves Game::id empty. Throws
// std::runtime_error, which says why the file is no game and what to choose instead.
Game describe_program(const std::filesystem::path& file);

// Convert between arguments and the text that a player types: with a POSIX shell's quotes but no expansion
// on Linux, and with the C runtime's quotes on Windows. split_arguments() returns nullopt for an open quote.
std::optional<std::vector<std::string>> split_arguments(std::string_view text);
std::string join_arguments(const std::vector<std::string>& arguments);

}  // namespace relan::library
