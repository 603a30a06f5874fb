// Profiles give known games their arguments to host or join directly. docs/players/library.md has the format.
#pragma once

#include "apps/library/game.h"
#include "core/bytes/bytes.h"
#include "core/players/messages.h"

namespace relan::ui {

struct Profile {
  std::string id;
  std::string title;
  std::vector<std::string> programs;  // as from program_key()
  std::string flatpak;
  bool needs_terminal = false;
  std::vector<std::string> server;  // a program and its arguments, which the host runs beside the game
  uint16_t server_port = 0;
  std::vector<std::string> host;
  std::vector<std::string> join;
  std::string host_note;
  std::string join_note;
};

// What replaces the placeholders of a profile. No part comes from another member's message.
struct Match {
  players::Role role = players::Role::kPlain;
  std::string host;  // an address in the room
  std::string name;  // our host name
  size_t players = 2;
};

// Throws std::runtime_error, as parse_file() does.
std::vector<Profile> parse_profiles(ByteView file);
// Returns the profiles of the .json files in `folder`, and after them those that relan ships and that have
// another id. Adds a message to `problems` for each file that is left out.
std::vector<Profile> load_profiles(const std::filesystem::path& folder, std::vector<std::string>& problems);

std::vector<std::string> expand(std::vector<std::string> arguments, const Match& match);

// Returns a program's name in the form in which names are compared: in lower case, and without ".exe".
std::string program_key(std::string_view name);

}  // namespace relan::ui
