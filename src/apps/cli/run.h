// Reaches the rooms that this user is already in. "relan run" itself is declared in commands.h.
#pragma once

#include "apps/cli/arguments.h"

namespace relan::cli {

// Returns a line for a player who is about to make a room, if they are already in one.
std::optional<std::string> describe_open_rooms();

// Adds --room, by which a player who is in several rooms chooses one.
inline void add_open_room_option(Arguments& arguments, std::optional<std::string>& room) {
  arguments.option("--room", "NAME", room,
                   "If you are in several rooms: a saved room's name, or the pid in 'relan status'");
}

// Sends `command` to LaunchOptions::handle_command of the room that `room` chooses, and returns the reply.
// Throws CommandError if there is no such room, or the room refuses.
std::string ask_open_room(const std::optional<std::string>& room, const Words& command);

}  // namespace relan::cli
