// Queries about the local machine. linux/machine.cpp and windows/machine.cpp implement them.
#pragma once

#include <filesystem>

#include "platform/os/socket.h"

namespace relan::cli {

std::string login_name();
std::string default_shell();
// Returns the names of all environment variables. Windows ignores their case, so there they are in upper
// case.
std::vector<std::string> variable_names();
// Removes RELAN_TOKEN, the relay's password, from the environment, so that the game does not inherit it.
void hide_token();

// Returns the folder of the user's settings. The path is relative if the user has none.
std::filesystem::path settings_folder();
// Replaces the file, or leaves it as it was, even if the machine crashes. Only the user can read the new
// file. Throws std::system_error.
void replace_private_file(const std::filesystem::path& file, std::string_view contents);

// The first check of "relan doctor": whether this machine can start a game in a room.
struct MachineCheck {
  std::string_view stage;  // the check's label in the report
  bool passed = false;
  std::string text;  // what was found, and after a failure the remedy
};

MachineCheck check_machine();

// Returns the address for an invite: `listening` or, if that is a wildcard, an address of this machine.
os::SocketAddress advertised_address(const os::SocketAddress& listening);

}  // namespace relan::cli
