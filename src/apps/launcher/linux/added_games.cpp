#include "apps/launcher/linux/added_games.h"

#include <algorithm>

#include "apps/launcher/common/program_name.h"
#include "apps/launcher/linux/processes.h"

namespace relan::launcher {

void AddedGames::add(RunningGame game) {
  if (games_.size() == kMaxGames) {
    throw CommandError("'relan run' has already started " + std::to_string(kMaxGames) +
                       " games in this room, which is the limit. End one of them first.");
  }
  games_.push_back(std::move(game));
}

void AddedGames::update(const RoomNamespaces& namespaces) {
  for (RunningGame& game : games_) {
    std::erase_if(game.processes, [&](pid_t process) { return !namespaces.contains(process); });
    if (!game.processes.empty()) continue;
    // One scan can miss a process that forks and exits meanwhile.
    for (int scan = 0; scan < 2 && game.processes.empty(); ++scan) game.processes = unclaimed(namespaces);
    if (!game.processes.empty() && std::exchange(game.is_shell, false))
      game.program = program_name(command_of(game.processes.front()));
  }
  std::erase_if(games_, [](const RunningGame& game) { return game.processes.empty(); });
}

std::vector<pid_t> AddedGames::unclaimed(const RoomNamespaces& namespaces) const {
  std::vector<pid_t> owners{getpid()};
  for (const RunningGame& game : games_)
    owners.insert(owners.end(), game.processes.begin(), game.processes.end());
  std::vector<pid_t> found = namespaces.processes();
  std::erase_if(found, [&](pid_t process) { return descends_from(process, owners); });
  return found;
}

}  // namespace relan::launcher
