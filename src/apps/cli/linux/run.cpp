// "relan run": starts a game in a room that this user is already in. This process becomes the game, so the
// terminal, signals, job control and the exit status are the game's own.
#include "apps/cli/run.h"

#include <algorithm>

#include "apps/cli/commands.h"
#include "apps/cli/machine.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/program_name.h"
#include "apps/launcher/common/steam.h"
#include "apps/launcher/linux/game_environment.h"
#include "apps/launcher/linux/host_name.h"
#include "apps/launcher/linux/packaged_games.h"
#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/request_socket.h"
#include "apps/launcher/linux/wine.h"

namespace relan::cli {
namespace {

using launcher::OpenRoom;

// Without --room, a caller that is already in a room means that room.
const OpenRoom& choose_open_room(std::vector<OpenRoom>& rooms, const std::optional<std::string>& wanted) {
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
  std::vector<RoomChoice> choices;
  for (const OpenRoom& room : rooms) {
    const auto& offer = room.offer();
    choices.push_back({room.process(), offer ? offer->room_name : "", offer ? offer->member : ""});
  }
  throw no_room_chosen(choices, wanted, matches.size());
}

[[noreturn]] void become_game(const std::string& path, const Words& command) {
  hide_token();
  launcher::exec_game(path, command);
  throw launcher::cannot_run(command.front(), errno);
}

}  // namespace

int run_in_room(const Words& words) {
  const auto options = parse_run(words);
  if (!options) return 0;
  const auto& [command, wanted, is_optional, is_shell] = *options;
  const std::string path = launcher::find_program(command.front());

  std::vector<OpenRoom> rooms = OpenRoom::connect_to_all();
  if (is_optional && rooms.empty()) {
    launcher::print_notice(kStartsOnRealNetwork);
    become_game(path, command);
  }
  const OpenRoom& room = choose_open_room(rooms, wanted);
  if (const auto hint = launcher::packaging_hint(command)) launcher::print_notice("hint: " + *hint);
  const std::string machine_name = launcher::current_host_name();
  room.enter({is_shell ? launcher::program_name(command) : launcher::listed_name(command),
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
  Words processes;
  for (const OpenRoom& room : OpenRoom::connect_to_all()) processes.push_back(room.process());
  return describe_open_rooms(processes);
}

}  // namespace relan::cli
