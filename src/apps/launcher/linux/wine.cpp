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

// A wineserver listens in its working directory, whose place differs between builds of Wine.
std::optional<std::string> wineserver_socket(const std::string& process) {
  if (!read_file("/proc/" + process + "/comm").starts_with("wineserver")) return std::nullopt;
  std::error_code error;
  std::filesystem::path path = std::filesystem::read_symlink("/proc/" + process + "/cwd", error) / "socket";
  if (error || !std::filesystem::is_socket(path, error)) return std::nullopt;
  return path;
}

}  // namespace

// Acts regardless of the command's name, because any script may run Wine.
std::optional<std::string> hide_wineservers(GameProcess& game, const std::vector<std::string>& command) {
  Environment environment = environment_of("self");
  environment.insert(environment.end(), command.begin(), command.end());  // as in "env WINEPREFIX=... wine"
  const std::string prefix = prefix_of(environment);

  std::optional<std::string> warning;
  for (const pid_t process : all_processes()) {
    const std::string id = std::to_string(process);
    const auto socket = wineserver_socket(id);
    if (!socket) continue;
    std::error_code error = game.hide_socket(*socket);
    if (error == std::errc::no_such_file_or_directory) continue;  // the wineserver has just exited
    if (error) {
      throw CommandError(
          "a wineserver outside the room (process " + id + ") could not be hidden (" + error.message() +
          "), so the game was not started. Close its programs or run 'wineserver -k', then start again.");
    }
    if (!std::filesystem::equivalent(prefix, prefix_of(environment_of(id)), error)) continue;
    warning = "warning: a wineserver for " + printable(prefix) +
              " is already running outside the room (process " + id +
              "), so a Wine game in that prefix will not start. Close its programs or run "
              "'wineserver -k', then start again.";
  }
  return warning;
}

}  // namespace relan::launcher
