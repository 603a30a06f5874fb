// Reaches the rooms that this user is already in. "relan run" itself is declared in commands.h.
#pragma once

#include "apps/cli/arguments.h"
#include "apps/launcher/common/error.h"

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

// The rest is shared by linux/run.cpp and windows/run.cpp.

inline constexpr std::string_view kStartsOnRealNetwork =
    "you are in no room, so the game starts on your real network.";

struct RunOptions {
  Words command;
  std::optional<std::string> room;
  bool is_optional = false;  // --if-in-room
  bool is_shell = false;     // the player gave no game, and `command` is their shell
};

// Returns nullopt after printing the help.
std::optional<RunOptions> parse_run(const Words& words);

struct RoomChoice {
  std::string process;    // the pid
  std::string room_name;  // empty unless the room is saved
  std::string member;     // our name and address there; empty if the room does not answer
};

// Returns the error for a choice by --room, or by default, that fits no room or several.
launcher::CommandError no_room_chosen(const std::vector<RoomChoice>& rooms,
                                      const std::optional<std::string>& wanted, size_t matches);
std::optional<std::string> describe_open_rooms(const Words& processes);

}  // namespace relan::cli
