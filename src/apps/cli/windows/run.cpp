// "relan run" on Windows, where only the relan that joined a room can start games in it.
#include "apps/cli/run.h"

#include "apps/cli/commands.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/status_query.h"

namespace relan::cli {

int run_in_room(const Words& /*words*/) {
  throw launcher::CommandError(
      "'relan run' is only for Linux. To play several games in one room, give 'relan host' or 'relan join' "
      "no game, and start each game from the shell that opens.");
}

std::string ask_open_room(const std::optional<std::string>& /*room*/, const Words& /*command*/) {
  throw launcher::CommandError(
      "this command is only for Linux, because relan on Windows takes no commands while it is in a room. To "
      "change who can join, close the room and run 'relan host' again.");
}

std::optional<std::string> describe_open_rooms() {
  if (launcher::ask_running_rooms().empty()) return std::nullopt;
  return "you already have a room open, and this is another. See 'relan status'.";
}

}  // namespace relan::cli
