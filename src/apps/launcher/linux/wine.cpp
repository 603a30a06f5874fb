#include "apps/launcher/linux/wine.h"

#include <algorithm>
#include <filesystem>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"

namespace relan::launcher {
namespace {

using Environment = std::vector<std::string>;  // "NAME=value"; the last one wins

std::optional<std::string> value_of(const Environment& environment, const std::string& name) {
  const auto found = std::find_if(environment.rbegin(), environment.rend(),
                                  [&](const std::string& entry) { return entry.starts_with(name + "="); });
  if (found == environment.rend() || found->size() == name.size() + 1) return std::nullopt;
  return found->substr(name.size() + 1);
}

Environment environment_of(const std::string& process) {
  const std::string text = read_file("/proc/" + process + "/environ");
  Environment environment;
  for (std::string_view rest = text; !rest.empty();) environment.emplace_back(take_until(rest, '\0'));
  return environment;
}

std::string prefix_of(const Environment& environment) {
  if (const auto prefix = value_of(environment, "WINEPREFIX")) return *prefix;
  if (const auto proton = value_of(environment, "STEAM_COMPAT_DATA_PATH")) return *proton + "/pfx";
  return value_of(environment, "HOME").value_or("") + "/.wine";
}

bool is_wineserver(const std::string& process) {
  return read_file("/proc/" + process + "/comm").starts_with("wineserver");
}

}  // namespace

// A wineserver listens in its working directory, whose place differs between builds of Wine.
std::vector<std::string> wineserver_sockets() {
  std::vector<std::string> paths;
  for (const pid_t process : all_processes()) {
    const std::string id = std::to_string(process);
    if (!is_wineserver(id)) continue;
    std::error_code error;
    const std::filesystem::path path =
        std::filesystem::read_symlink("/proc/" + id + "/cwd", error) / "socket";
    if (!error && std::filesystem::is_socket(path, error)) paths.push_back(path);
  }
  return paths;
}

// Checks regardless of the command's name, because any script may run Wine.
std::optional<std::string> wineserver_warning(const std::vector<std::string>& command) {
  Environment environment = environment_of("self");
  environment.insert(environment.end(), command.begin(), command.end());  // as in "env WINEPREFIX=... wine"
  const std::string prefix = prefix_of(environment);
  std::error_code error;
  if (!std::filesystem::exists(prefix, error)) return std::nullopt;

  for (const pid_t process : all_processes()) {
    const std::string id = std::to_string(process);
    if (!is_wineserver(id)) continue;
    if (!std::filesystem::equivalent(prefix, prefix_of(environment_of(id)), error)) continue;
    return "warning: a wineserver for " + printable(prefix) +
           " is already running outside the room (process " + id +
           "), so a Wine game in that prefix will not start. Close its programs or run "
           "'wineserver -k', then start again.";
  }
  return std::nullopt;
}

}  // namespace relan::launcher
