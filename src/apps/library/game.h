// A game that is installed on this machine, and how to start it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace relan::library {

enum class Kind : uint8_t {
  kNative,   // a program of this system
  kWindows,  // an .exe on Linux, for Wine
  kDos,
  kSteam,  // only Steam can start it
};

// All text is UTF-8, except that a path on Linux is the file system's bytes.
struct Game {
  std::string id;      // stable on this machine, such as "desktop:openttd.desktop" or "steam:220"
  std::string title;   // never empty
  std::string source;  // for the player: "Steam", "GOG", "Lutris", "Heroic", or empty
  Kind kind = Kind::kNative;
  std::string program;  // a path, or a name on the PATH; empty for Kind::kSteam
  std::vector<std::string> arguments;
  std::string folder;  // the working folder, or empty. For Kind::kSteam, where the game is installed
  std::map<std::string, std::string> environment;  // such as WINEPREFIX
  std::string wine;                                // for Kind::kWindows; empty for the PATH's
  bool needs_terminal = false;
  std::string icon;  // a path, or the name of a theme's icon; may be empty

  // For Kind::kDos: DOSBox's own arguments, such as "-conf FILE". If `program` ends in ".conf", it is one of
  // those files, and its [autoexec] starts the game.
  std::vector<std::string> dosbox_options;

  std::string steam_id;       // digits
  std::string steam_build;    // digits, or empty
  std::string steam_options;  // the launch options that the user has set in Steam
};

inline std::filesystem::path path_of(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

inline std::string text_of_path(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace relan::library
