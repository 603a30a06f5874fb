// Decides which programs to start for a game of the library.
#pragma once

#include "apps/ui/catalog.h"
#include "apps/ui/child_process.h"

namespace relan::ui {

// The words of a ProcessSpec here start the program on the real network.
struct LaunchPlan {
  players::Role role = players::Role::kPlain;
  std::optional<ProcessSpec> server;
  uint16_t server_port = 0;
  ProcessSpec game;
  std::vector<std::string> terminal;  // the words that open a terminal for the game, if it needs one
  std::string note;                   // what remains to do in the game's menus
  // Only for a DOS game: what DOSBox runs once IPX is connected, and the game's own options for DOSBox.
  std::optional<std::string> dos_commands;
  std::vector<std::string> dosbox_options;
};

// `dosbox` is as in Settings. Throws std::runtime_error, which says what is missing and what to do.
LaunchPlan plan_launch(const Catalog::Entry& entry, const Match& match, const std::string& dosbox);

// Writes the settings of a DOSBox that connects to `port` of 127.0.0.1, and adds them to the game's words.
// Their paths start with `files`. Throws std::system_error.
void set_up_dosbox(LaunchPlan& plan, uint16_t port, const std::filesystem::path& files);

}  // namespace relan::ui
