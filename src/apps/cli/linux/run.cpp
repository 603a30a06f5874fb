// "relan run": starts a game in a room that this user is already in. This process becomes the game, so the
// terminal, signals, job control and the exit status are the game's own.
#include "apps/cli/run.h"

#include <algorithm>

#include "apps/cli/changed_dashes.h"
#include "apps/cli/commands.h"
#include "apps/cli/machine.h"
#include "apps/cli/player.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/program_name.h"
#include "apps/launcher/linux/game_environment.h"
#include "apps/launcher/linux/host_name.h"
#include "apps/launcher/linux/packaged_games.h"
#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/request_socket.h"
#include "apps/launcher/linux/wine.h"

namespace relan::cli {
namespace {

using launcher::OpenRoom;

// Returns a line for each room, with the option that chooses the room.
std::string list_room_choices(const std::vector<OpenRoom>& rooms) {
  std::string text;
  for (const OpenRoom& room : rooms) {
    const auto& offer = room.offer();
    text += "\n  --room " + room.process() + "  ";
    if (offer && !offer->room_name.empty()) text += "the room " + printable(offer->room_name) + ", ";
    text += offer ? "where you are " + offer->member : "which does not answer";
  }
  return text;
}

// Without --room, a caller that is already in a room means that room.
const OpenRoom& choose_open_room(std::vector<OpenRoom>& rooms, const std::optional<std::string>& wanted) {
  if (rooms.empty()) {
    throw launcher::CommandError(
        "you are in no room. Run 'relan host' or 'relan join INVITE' first, as the same user, and leave that "
        "command running.");
  }
  // A pid is matched first, so that a room that is stopped delays no other.
  if (const auto room = std::ranges::find(rooms, wanted.value_or(""), &OpenRoom::process);
      room != rooms.end()) {
    room->read_offer();
    return *room;
  }
  std::vector<const OpenRoom*> matches;
  for (OpenRoom& room : rooms) {
    room.read_offer();
    const auto& offer = room.offer();
    if (!wanted && offer && offer->namespaces.caller_is_on_lan()) return room;
    if (!wanted || (offer && !wanted->empty() && offer->room_name == *wanted)) matches.push_back(&room);
  }
  if (matches.size() == 1) return *matches.front();
  const std::string problem = matches.empty() ? "you are in no room '" + printable(wanted.value_or("")) + "'"
                                              : "you are in " + std::to_string(matches.size()) + " rooms";
  throw launcher::CommandError(problem + ". Choose with one of these options:" + list_room_choices(rooms));
}

[[noreturn]] void become_game(const std::string& path, const Words& command) {
  hide_token();
  launcher::exec_game(path, command);
  throw launcher::cannot_run(command.front(), errno);
}

}  // namespace

int run_in_room(const Words& words) {
  Arguments arguments(
      "relan run [OPTIONS] [-- GAME [ARGS...]]",
      R"(Starts GAME in the room that you are in, at your address there. Use it in any terminal or in a desktop
shortcut, while 'relan host' or 'relan join' is running. You stay in the room until GAME has ended.
Without GAME it opens a shell, from which you can start games.)");
  arguments.example("relan run -- openttd", "Play OpenTTD in the room that you are in.");
  std::optional<std::string> wanted;
  add_open_room_option(arguments, wanted);
  bool is_optional = false;
  arguments.flag("--if-in-room", is_optional,
                 "If you are in no room, start GAME as usual, on your real network");
  const auto separator = std::ranges::find(words, "--");
  const auto positional = arguments.parse({words.begin(), separator});
  if (!positional) return 0;
  if (!positional->empty()) throw stray_word(positional->front());
  Words command(separator == words.end() ? separator : separator + 1, words.end());
  const bool is_shell = command.empty();
  if (is_shell) command = {default_shell()};
  if (messages::contains_keyed_invite(command.front())) throw stray_word(command.front());
  warn_of_changed_dashes(command);
  const std::string path = launcher::find_program(command.front());

  std::vector<OpenRoom> rooms = OpenRoom::connect_to_all();
  if (is_optional && rooms.empty()) {
    launcher::print_notice("you are in no room, so the game starts on your real network.");
    become_game(path, command);
  }
  const OpenRoom& room = choose_open_room(rooms, wanted);
  if (const auto hint = launcher::packaging_hint(command)) launcher::print_notice("hint: " + *hint);
  const std::string machine_name = launcher::current_host_name();
  const auto steam_id = parse_decimal(environment("SteamAppId"), UINT32_MAX).value_or(0);
  room.enter({steam_id > 0 && !is_shell ? std::string(launcher::kSteamProgram) + std::to_string(steam_id)
                                        : launcher::program_name(command),
              launcher::wine_prefix_of(command), is_shell, launcher::adapt_environment_to_desktop()});
  launcher::adapt_environment_to_host_name(machine_name);
  if (is_shell) {
    launcher::print_notice("you are " + room.offer().value().member);
    launcher::print_notice(std::string(launcher::kShellIsOnLan) + " Type exit to close this shell.");
  }
  become_game(path, command);
}

std::string ask_open_room(const std::optional<std::string>& room, const Words& command) {
  std::vector<OpenRoom> rooms = OpenRoom::connect_to_all();
  return choose_open_room(rooms, room).ask(command);
}

std::optional<std::string> describe_open_rooms() {
  std::string processes;
  for (const OpenRoom& room : OpenRoom::connect_to_all())
    processes += (processes.empty() ? "" : ", ") + room.process();
  if (processes.empty()) return std::nullopt;
  return "you already have a room open (process " + processes +
         "), and this is another. To start a game in that room instead, use 'relan run -- GAME'.";
}

}  // namespace relan::cli
