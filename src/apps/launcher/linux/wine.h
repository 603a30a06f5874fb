#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/launcher/linux/game_process.h"

namespace relan::launcher {

// Returns the Wine prefix that `command` would use, if this process executed it.
std::string wine_prefix_of(const std::vector<std::string>& command);

// wineserver is the daemon in which Wine creates all of a prefix's sockets. A game that used one outside its
// namespace would bypass the room, so this class hides those from the game. It acts regardless of the
// command's name, because any script may run Wine.
class WineserverHider {
 public:
  explicit WineserverHider(GameProcess& game) : game_(game) {}

  // Hides the wineservers that are running, or throws CommandError. Call just before each game starts.
  // Returns a warning if one of them serves the game's `prefix`, and otherwise an empty string.
  std::string prepare(const std::string& prefix);
  void stop() { next_scan_ = kNever; }

  // Hides the wineservers that have started since, because a shell or a launcher may run Wine at any time.
  void run(Time now);
  [[nodiscard]] Time next_deadline() const { return next_scan_; }

 private:
  struct Findings {
    std::optional<std::string> failure;  // a wineserver could not be hidden
    std::string warning;                 // a wineserver of prefix_ was hidden
  };

  Findings scan();

  GameProcess& game_;
  std::string prefix_;           // the latest game's
  std::map<pid_t, int> checks_;  // for each process, in how many scans it has been examined
  Time next_scan_ = kNever;
};

}  // namespace relan::launcher
