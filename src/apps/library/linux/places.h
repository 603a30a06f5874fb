// The folders that the environment leads to, by the XDG Base Directory Specification.
#pragma once

#include "apps/library/files.h"

namespace relan::library {

std::string environment_variable(const char* name);  // empty if unset

Path home_folder();
Path data_home();
Path config_home();
Path flatpak_home(const char* application);

// The folders that have applications/ and icons/, each once, the most important first.
std::vector<Path> data_folders();

// Expands a leading "~/".
Path expand_home(const std::string& path);

bool is_executable(const Path& file);

// Returns the executable file for a path, or for a name on the PATH or in /usr/games, or an empty path.
Path find_program(const std::string& name);

// Returns the Wine program in the folder of a build of Wine or Proton, or an empty path.
Path wine_in(const Path& build);

}  // namespace relan::library
