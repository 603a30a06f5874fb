#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/launcher/linux/game_process.h"

namespace relan::launcher {

// wineserver is the daemon in which Wine creates all of a prefix's sockets. A game that used one outside its
// namespace would bypass the room, so this class hides those from the game. It acts regardless of the
// command's name, because any script may run Wine.
class WineserverHider {
 public:
  // Hides the wineservers that are running, or throws CommandError. Construct just before the game starts.
  WineserverHider(GameProcess& game, const std::vector<std::string>& command);

  // Hides the wineservers that have started since, because a shell or a launcher may run Wine at any time.
  void run(Time now);
  [[nodiscard]] Time next_deadline() const { return next_scan_; }

 private:
  // Returns a message if a wineserver could not be hidden.
  std::optional<std::string> scan();

  GameProcess& game_;
  std::string prefix_;           // the game's
  std::map<pid_t, int> checks_;  // for each process, in how many scans it has been examined
  Time next_scan_;
};

}  // namespace relan::launcher
