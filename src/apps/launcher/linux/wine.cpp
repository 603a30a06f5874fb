#include "apps/launcher/linux/wine.h"

#include <algorithm>
#include <filesystem>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"

namespace relan::launcher {
namespace {

constexpr Duration kScanInterval = std::chrono::milliseconds(250);
// A new process needs a moment to become a wineserver and to listen. Older ones are not examined again.
constexpr int kChecksPerProcess = 20;
constexpr std::string_view kRemedy = "Close its programs or run 'wineserver -k', then start again.";

using Environment = std::vector<std::string>;  // "NAME=value"; the last one wins

std::optional<std::string> value_of(const Environment& environment, const std::string& name) {
  const auto found = std::find_if(environment.rbegin(), environment.rend(),
                                  [&](const std::string& entry) { return entry.starts_with(name + "="); });
  if (found == environment.rend() || found->size() == name.size() + 1) return std::nullopt;
  return found->substr(name.size() + 1);
}

Environment environment_of(const std::string& process) {
  return split_words(read_file("/proc/" + process + "/environ"));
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
  const std::string link = "/proc/" + process + "/cwd";
  const std::filesystem::path folder = std::filesystem::read_symlink(link, error);
  // In a container, the same path may name another folder.
  if (!std::filesystem::equivalent(folder, link, error) ||
      !std::filesystem::is_socket(folder / "socket", error))
    return std::nullopt;
  return folder / "socket";
}

}  // namespace

std::string wine_prefix_of(const std::vector<std::string>& command) {
  Environment environment = environment_of("self");
  environment.insert(environment.end(), command.begin(), command.end());  // as in "env WINEPREFIX=... wine"
  std::error_code ignored;
  return std::filesystem::absolute(prefix_of(environment), ignored);
}

std::string WineserverHider::prepare(const std::string& prefix) {
  prefix_ = prefix;
  checks_.clear();  // a wineserver that is already hidden, or could not be, matters to this game too
  next_scan_ = {};
  const auto [failure, warning] = scan();
  if (failure) throw CommandError(*failure + ", so the game was not started. " + std::string(kRemedy));
  return warning;
}

void WineserverHider::run(Time now) {
  if (now < next_scan_) return;
  next_scan_ = now + kScanInterval;
  const auto [failure, warning] = scan();
  if (!warning.empty()) print_notice(warning);
  if (failure)
    print_notice("warning: " + *failure + ", so a Wine game may bypass the room. " + std::string(kRemedy));
}

WineserverHider::Findings WineserverHider::scan() {
  Findings findings;
  std::map<pid_t, int> before = std::exchange(checks_, {});
  for (const pid_t process : all_processes()) {
    const int checks = before[process];
    checks_[process] = std::min(checks + 1, kChecksPerProcess);
    if (checks == kChecksPerProcess) continue;
    const std::string id = std::to_string(process);
    const auto socket = wineserver_socket(id);
    if (!socket) continue;
    checks_[process] = kChecksPerProcess;
    if (game_.has_process(process)) continue;
    std::error_code error = game_.hide_socket(*socket);
    if (error == std::errc::no_such_file_or_directory) continue;  // the wineserver has just exited
    if (error) {
      findings.failure =
          "a wineserver outside the room (process " + id + ") could not be hidden (" + error.message() + ")";
    } else if (std::filesystem::equivalent(prefix_, prefix_of(environment_of(id)), error)) {
      findings.warning = "warning: a wineserver for " + printable(prefix_) +
                         " is already running outside the room (process " + id +
                         "), so a Wine game in that prefix will not start. " + std::string(kRemedy);
    }
  }
  return findings;
}

}  // namespace relan::launcher
