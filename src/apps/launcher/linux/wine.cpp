#include "apps/launcher/linux/wine.h"

#include <algorithm>
#include <filesystem>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"
#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

using Settings = std::vector<std::string>;  // "NAME=value"; the last one wins

std::optional<std::string> value_of(const Settings& settings, const std::string& name) {
  const auto found = std::find_if(settings.rbegin(), settings.rend(), [&](const std::string& setting) {
    return setting.starts_with(name + "=");
  });
  if (found == settings.rend() || found->size() == name.size() + 1) return std::nullopt;
  return found->substr(name.size() + 1);
}

Settings environment_of(const std::string& process) {
  const std::string text = read_file("/proc/" + process + "/environ");
  Settings settings;
  for (std::string_view rest = text; !rest.empty();) settings.emplace_back(take_until(rest, '\0'));
  return settings;
}

std::string prefix_of(const Settings& settings) {
  if (const auto prefix = value_of(settings, "WINEPREFIX")) return *prefix;
  if (const auto proton = value_of(settings, "STEAM_COMPAT_DATA_PATH")) return *proton + "/pfx";
  return value_of(settings, "HOME").value_or("") + "/.wine";
}

}  // namespace

// Any script may end up running Wine, so the command's name decides nothing.
std::optional<std::string> wineserver_warning(const std::vector<std::string>& command) {
  Settings ours = environment_of("self");
  ours.insert(ours.end(), command.begin(), command.end());  // as in "env WINEPREFIX=... wine"
  const std::string prefix = prefix_of(ours);
  std::error_code error;
  if (!std::filesystem::exists(prefix, error)) return std::nullopt;

  for (const pid_t process : all_processes()) {
    const std::string id = std::to_string(process);
    if (!read_file("/proc/" + id + "/comm").starts_with("wineserver")) continue;
    if (!std::filesystem::equivalent(prefix, prefix_of(environment_of(id)), error)) continue;
    return "warning: a wineserver for " + printable(prefix) +
           " is already running outside the room (process " + id +
           "), so a Wine game in that prefix would use the real network. Close its programs or run "
           "'wineserver -k', then start again.";
  }
  return std::nullopt;
}

}  // namespace relan::launcher
