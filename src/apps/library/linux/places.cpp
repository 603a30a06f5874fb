#include "apps/library/linux/places.h"

#include <unistd.h>

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::library {
namespace {

// The specification says to ignore a relative path.
Path folder_from(const char* variable, const Path& fallback) {
  const Path folder = environment_variable(variable);
  return folder.is_absolute() ? folder : fallback;
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path home_folder() { return folder_from("HOME", "/nonexistent"); }
Path data_home() { return folder_from("XDG_DATA_HOME", home_folder() / ".local/share"); }
Path config_home() { return folder_from("XDG_CONFIG_HOME", home_folder() / ".config"); }
Path flatpak_home(const char* application) { return home_folder() / ".var/app" / application; }

std::vector<Path> data_folders() {
  std::string list = environment_variable("XDG_DATA_DIRS");
  if (list.empty()) list = "/usr/local/share:/usr/share";
  std::vector<Path> listed{data_home()};
  for (std::string_view rest = list; !rest.empty();) listed.emplace_back(take_until(rest, ':'));
  // Flatpak adds these to XDG_DATA_DIRS only in a login shell.
  listed.push_back(data_home() / "flatpak/exports/share");
  listed.emplace_back("/var/lib/flatpak/exports/share");

  std::vector<Path> folders;
  for (const Path& folder : listed) {
    if (folder.is_absolute() && is_folder(folder) && std::ranges::count(folders, real_path(folder)) == 0)
      folders.push_back(real_path(folder));
  }
  return folders;
}

Path expand_home(const std::string& path) {
  return path.starts_with("~/") ? home_folder() / path.substr(2) : Path(path);
}

bool is_executable(const Path& file) { return access(file.c_str(), X_OK) == 0 && is_file(file); }

Path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name.starts_with('/') && is_executable(name) ? name : "";
  // Debian leaves the folders for games out of root's PATH.
  const std::string folders = environment_variable("PATH") + ":/usr/local/games:/usr/games";
  for (std::string_view rest = folders; !rest.empty();) {
    std::string file = std::string(take_until(rest, ':')).append("/").append(name);
    if (file.starts_with('/') && access(file.c_str(), X_OK) == 0 && is_file(file)) return file;
  }
  return {};
}

Path wine_in(const Path& build) {
  for (const char* place : {"bin/wine", "files/bin/wine", "dist/bin/wine"}) {
    if (build.is_absolute() && is_file(build / place)) return build / place;
  }
  return {};
}

}  // namespace relan::library
