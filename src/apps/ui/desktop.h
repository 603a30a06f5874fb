// What the window needs of the user's desktop. linux/desktop.cpp and windows/desktop.cpp implement this.
#pragma once

#include "apps/ui/child_process.h"

namespace relan::ui {

#ifdef _WIN32
inline constexpr bool kIsWindows = true;
#else
inline constexpr bool kIsWindows = false;
#endif

// Returns the path of this program.
std::string own_program();
// Returns the path of a program that is given by its path, or by its name on the PATH.
std::optional<std::string> locate_program(const std::string& name);
std::optional<std::string> find_dosbox();
// Returns the words that open a terminal for a command that follows them, or none if there is no terminal.
std::vector<std::string> find_terminal();
// The folders that the list of files offers, the first of which it starts in.
std::vector<std::filesystem::path> browsing_places();

// Both return false if no program could be started. open_window() prefers a browser that has app windows.
bool open_window(const std::string& url, const std::shared_ptr<MainLoop>& main);
bool open_link(const std::string& url, const std::shared_ptr<MainLoop>& main);
// Shows a message to a player who may have no terminal.
void show_failure(const std::string& message);
// Makes invite links, and on Linux an entry in the menu, lead to this program, or undoes that. Does its best.
void register_links(bool wanted, const std::shared_ptr<MainLoop>& main);

// Lets one window run for each folder of settings. The locked file holds that window's address.
class InstanceLock : NonCopyable {
 public:
  // Writes `address` to `file`, unless another process holds the lock. Throws std::system_error.
  InstanceLock(const std::filesystem::path& file, const std::string& address);

  [[nodiscard]] bool is_held() const { return handle_ != nullptr; }

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace relan::ui
