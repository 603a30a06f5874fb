// The parts of "relan run", and of the choice among open rooms, that are the same on every system.
#include <algorithm>

#include "apps/cli/changed_dashes.h"
#include "apps/cli/machine.h"
#include "apps/cli/player.h"
#include "apps/cli/run.h"

namespace relan::cli {

std::optional<RunOptions> parse_run(const Words& words) {
  Arguments arguments(
      "relan run [OPTIONS] [-- GAME [ARGS...]]",
      R"(Starts GAME in the room that you are in, at your address there. Use it in any terminal or in a desktop
shortcut, while 'relan host' or 'relan join' is running. You stay in the room until GAME has ended.
Without GAME it opens a shell, from which you can start games.)");
  arguments.example("relan run -- openttd", "Play OpenTTD in the room that you are in.");
  RunOptions options;
  add_open_room_option(arguments, options.room);
  arguments.flag("--if-in-room", options.is_optional,
                 "If you are in no room, start GAME as usual, on your real network");
  const auto separator = std::ranges::find(words, "--");
  const auto positional = arguments.parse({words.begin(), separator});
  if (!positional) return std::nullopt;
  if (!positional->empty()) throw stray_word(positional->front());
  Words& command = options.command;
  command.assign(separator == words.end() ? separator : separator + 1, words.end());
  options.is_shell = command.empty();
  if (options.is_shell) command = {default_shell()};
  if (messages::contains_keyed_invite(command.front())) throw stray_word(command.front());
  warn_of_changed_dashes(command);
  return options;
}

launcher::CommandError no_room_chosen(const std::vector<RoomChoice>& rooms,
                                      const std::optional<std::string>& wanted, size_t matches) {
  if (rooms.empty()) {
    return launcher::CommandError(
        "you are in no room. Run 'relan host' or 'relan join INVITE' first, as the same user, and leave that "
        "command running.");
  }
  std::string text = matches == 0 ? "you are in no room '" + printable(wanted.value_or("")) + "'"
                                  : "you are in " + std::to_string(matches) + " rooms";
  text += ". Choose with one of these options:";
  for (const RoomChoice& room : rooms) {
    text += "\n  --room " + room.process + "  ";
    if (!room.room_name.empty()) text += "the room " + printable(room.room_name) + ", ";
    text += room.member.empty() ? "which does not answer" : "where you are " + room.member;
  }
  return launcher::CommandError(text);
}

std::optional<std::string> describe_open_rooms(const Words& processes) {
  if (processes.empty()) return std::nullopt;
  std::string list;
  for (const std::string& process : processes) list += (list.empty() ? "" : ", ") + process;
  return "you already have a room open (process " + list +
         "), and this is another. To start a game in that room instead, use 'relan run -- GAME'.";
}

}  // namespace relan::cli
