// Message boxes, for a player who cannot read relan's console: the drop-in has none, and the one that Steam
// opens is behind the game and closes with relan.
#pragma once

#include <string>

namespace relan::windows {

// Until this is called, alert() does nothing.
void enable_alerts();
// Shows `text` without blocking. At most four boxes are open at a time. Thread-safe.
void alert(const std::string& text);
// Prints a warning, even under --quiet, and calls alert().
void warn_player(const std::string& text);
// Returns when the player has closed every box.
void await_alerts();

}  // namespace relan::windows
