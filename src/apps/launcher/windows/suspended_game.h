#pragma once

#include "core/bytes/non_copyable.h"
#include "platform/os/win32.h"

namespace relan::launcher {

// Searches the current folder and then the PATH, as a shell does. Throws CommandError.
std::wstring find_game(const std::string& name);
// Throws CommandError, with a remedy, unless relan's DLL can be loaded into the program at `path`.
void check_game(const std::string& name, const std::wstring& path);
// Returns what follows "--" in this process's command line, with the player's own quotes.
std::string game_command_line();
// Returns the message for a game that has ended with `code` before relan's DLL had loaded.
std::string describe_missing_dll(const std::string& name, DWORD code);

// The game of this process's command line, before it has run. It inherits the console, the working folder and
// the environment. The destructor ends a game that was never resumed.
class SuspendedGame : NonCopyable {
 public:
  // Throws CommandError.
  SuspendedGame(const std::string& name, const std::wstring& path);
  ~SuspendedGame();

  [[nodiscard]] HANDLE process() const { return process_.get(); }
  // Lets the game run, and returns its process.
  os::Handle resume();

 private:
  os::Handle process_;
  os::Handle thread_;
};

}  // namespace relan::launcher
