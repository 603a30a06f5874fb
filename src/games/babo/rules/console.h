// The game's console, which takes commands from operators, scripts, in-game admins and votes. Call these
// functions between frames.
#pragma once

#include "games/babo/rules/world.h"

namespace relan::babo {

// The console's answer to a command. A refused command has changed nothing.
struct Reply {
  static Reply refusal(std::string why) { return {std::move(why), true}; }

  std::string text;  // empty if the command has printed its own lines
  bool is_refusal = false;
};

// console.cpp
Reply apply_command(World& world, std::string_view line);
Reply run_command(World& world, std::string_view line);  // also prints the reply
// Prints to the operator's console, and to every player who is logged in as an admin.
void print(World& world, const std::string& line);
// Returns why players cannot vote on `word`, or nullopt if `word` is a command or an sv_ variable.
std::optional<std::string> check_vote_word(std::string_view word);
bool is_command(std::string_view word);
// Returns the question "Did you mean NAME?", for the map whose name is nearest to `name`.
std::string suggest_map(const MapList& maps, std::string_view name);

// console_players.cpp, console_maps.cpp and console_reports.cpp
struct ConsoleCommand {
  std::string_view name;
  Reply (*run)(World&, std::string_view rest);
};
std::span<const ConsoleCommand> player_commands();
std::span<const ConsoleCommand> map_commands();
std::span<const ConsoleCommand> report_commands();
// Removes the first word of `rest`, and returns the player in that slot, or null.
Player* take_player(World& world, std::string_view& rest);
Reply no_such_player();

// script.cpp
struct ScriptResult {
  size_t refused = 0;  // lines
  // The number of the first refused line that may have been meant to restrict who joins the game.
  std::optional<size_t> unsafe_line;
};
// Runs every line, and prints only the refusals.
ScriptResult run_script(World& world, std::string_view lines);

}  // namespace relan::babo
