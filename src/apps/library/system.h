// What differs between the systems. linux/ and windows/ each define these.
#pragma once

#include "apps/library/files.h"
#include "apps/library/search.h"

namespace relan::library {

// The folders where a launcher may be. They need not exist, and may be links to each other.
std::vector<Path> steam_folders();
std::vector<Path> heroic_folders();

// Adds the games of the sources that only this system has.
void add_system_games(Findings& findings);

// The kind of an .exe for Windows.
#ifdef _WIN32
inline constexpr Kind kKindOfExe = Kind::kNative;
#else
inline constexpr Kind kKindOfExe = Kind::kWindows;
#endif

// describe_program() for a file that is not for DOS or Windows. `head` is the start of the file.
Game describe_other_program(const Path& file, std::string_view head);

// Loads an icon by its name in the desktop's theme.
std::optional<Icon> load_named_icon(const std::string& name);

}  // namespace relan::library
