// Finds the folder for the sockets and files of this user's running rooms.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace relan::launcher {

// Returns a folder that only this user can access, or an empty path.
inline std::filesystem::path private_folder() {
  const char* runtime = std::getenv("XDG_RUNTIME_DIR");
  for (const char* parent : {runtime == nullptr || *runtime != '/' ? "/tmp" : runtime, "/tmp"}) {
    std::filesystem::path folder = std::filesystem::path(parent) / ("relan-" + std::to_string(geteuid()));
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status{};
    if (lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        (status.st_mode & (S_IRWXG | S_IRWXO)) == 0)
      return folder;
  }
  return {};
}

}  // namespace relan::launcher
