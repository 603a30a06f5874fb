#include "apps/launcher/windows/stray_copies.h"

#include <thread>

#include "apps/launcher/common/windows/alerts.h"
#include "apps/launcher/windows/broker_client.h"
#include "apps/launcher/windows/processes.h"
#include "core/bytes/text.h"

namespace relan::windows {
namespace {

constexpr size_t kMaxWatchedPrograms = 64;
constexpr DWORD kCopyCheckIntervalMs = 1000;

struct WatchedProgram {
  std::wstring path;
  FILETIME since{};
  bool is_reported = false;
};

struct CopyWatch {
  std::mutex mutex;
  std::vector<WatchedProgram> programs;
  std::set<DWORD> suspects;  // the copies that the last check found
  bool has_copy = false;
};

CopyWatch& copy_watch() {
  static auto* const instance = new CopyWatch;  // never freed, because its thread never ends
  return *instance;
}

// A process that denies every query counts as a copy by its name alone.
bool is_new_copy(const PROCESSENTRY32W& entry, const WatchedProgram& program) {
  if (lstrcmpiW(entry.szExeFile, &program.path[program.path.rfind(L'\\') + 1]) != 0 ||
      BrokerClient::is_served(entry.th32ProcessID))
    return false;
  const os::Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, entry.th32ProcessID));
  if (!process) return GetLastError() == ERROR_ACCESS_DENIED;
  FILETIME created{};
  FILETIME unused{};
  DWORD code = 0;
  return GetProcessTimes(process.get(), &created, &unused, &unused, &unused) != 0 &&
         CompareFileTime(&created, &program.since) >= 0 && GetExitCodeProcess(process.get(), &code) != 0 &&
         code == STILL_ACTIVE && lstrcmpiW(os::program_of(process.get()).c_str(), program.path.c_str()) == 0;
}

// Either event shows that some relan has the process.
bool has_relan(DWORD process) {
  return std::ranges::any_of(
      std::array{kHookedEvent, std::wstring_view(L"asked")}, [&](std::wstring_view part) {
        const os::Handle event(OpenEventW(SYNCHRONIZE, FALSE, control_mailbox_name(process, part).c_str()));
        return event || GetLastError() == ERROR_ACCESS_DENIED;
      });
}

// A new process may not have its DLL yet, so a copy counts at the second check that finds it, or at the last.
void find_copies(bool is_last) {
  const std::vector<PROCESSENTRY32W> processes = all_processes();
  CopyWatch& watch = copy_watch();
  const std::lock_guard lock(watch.mutex);
  const std::set<DWORD> earlier = std::exchange(watch.suspects, {});
  watch.has_copy = false;
  for (WatchedProgram& program : watch.programs) {
    for (const PROCESSENTRY32W& entry : processes) {
      if (!is_new_copy(entry, program)) continue;
      watch.suspects.insert(entry.th32ProcessID);
      if (!is_last && !earlier.contains(entry.th32ProcessID)) continue;
      watch.has_copy = true;
      if (has_relan(entry.th32ProcessID) || std::exchange(program.is_reported, true)) continue;
      warn_player(
          "another program has started " + printable(os::narrow(entry.szExeFile)) +
          " on your real network, outside the room. Close it. Then put relan into its launch options in "
          "Steam, or run 'relan.exe drop-in' on it.");
    }
  }
}

}  // namespace

void watch_for_copies(const std::wstring& program) {
  CopyWatch& watch = copy_watch();
  const std::lock_guard lock(watch.mutex);
  if (watch.programs.size() == kMaxWatchedPrograms ||
      std::ranges::count(watch.programs, program, &WatchedProgram::path) > 0)
    return;
  GetSystemTimeAsFileTime(&watch.programs.emplace_back(WatchedProgram{program}).since);
  if (watch.programs.size() > 1) return;
  std::thread([] {
    while (true) {
      Sleep(kCopyCheckIntervalMs);
      find_copies(/*is_last=*/false);
    }
  }).detach();
}

void check_for_copies() { find_copies(/*is_last=*/true); }

bool is_copy_running() {
  const std::lock_guard lock(copy_watch().mutex);
  return copy_watch().has_copy;
}

}  // namespace relan::windows
