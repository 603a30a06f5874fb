#pragma once

#include "apps/launcher/linux/room_namespaces.h"

namespace relan::launcher {

// A game or a shell that is running in the room.
struct RunningGame {
  std::string program;  // as from program_name()
  bool is_shell = false;
  std::vector<pid_t> processes;  // the first process, or once that has ended, the processes that it left
};

// Follows the games that "relan run" has added to the room. They are children of other programs, so the
// kernel does not tell relan when they end.
class AddedGames {
 public:
  static constexpr size_t kMaxGames = 64;

  // Throws CommandError if there are kMaxGames.
  void add(RunningGame game);
  // Forgets the games whose last process has ended.
  void update(const RoomNamespaces& namespaces);
  [[nodiscard]] const std::vector<RunningGame>& list() const { return games_; }

 private:
  // Returns the room's processes that belong neither to relan nor to a listed game.
  [[nodiscard]] std::vector<pid_t> unclaimed(const RoomNamespaces& namespaces) const;

  std::vector<RunningGame> games_;
};

}  // namespace relan::launcher
