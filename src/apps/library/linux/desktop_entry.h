// Parses a .desktop file, by the Desktop Entry Specification.
#pragma once

#include "apps/library/files.h"

namespace relan::library {

inline constexpr size_t kMaxDesktopEntrySize = 256 * kKiB;

struct DesktopEntry {
  bool is_shown = false;  // an application, without Hidden or NoDisplay
  bool is_game = false;   // by its Categories
  bool needs_terminal = false;
  std::string name;
  std::string icon;
  std::string try_exec;
  std::string folder;
  std::string window_class;
  std::vector<std::string> command;                // without a leading "env A=b"; empty if Exec is bad
  std::map<std::string, std::string> environment;  // from that "env"
};

// `locale` is such as "sv_SE.UTF-8". `location` is the file's path, which Exec may ask for.
DesktopEntry parse_desktop_entry(std::string_view file, std::string_view locale, const std::string& location);

}  // namespace relan::library
