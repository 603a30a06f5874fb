#include "apps/launcher/windows/suspended_game.h"

#include <filesystem>
#include <fstream>

#include "apps/launcher/common/error.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/launcher/windows_formats/image.h"

namespace relan::launcher {

std::wstring find_game(const std::string& name) {
  std::wstring path(32768, 0);
  DWORD size = 0;
  for (const wchar_t* folders : {L".", static_cast<const wchar_t*>(nullptr)}) {
    if (size == 0)
      size = SearchPathW(folders, os::widen(name).c_str(), L".exe", static_cast<DWORD>(path.size()),
                         path.data(), nullptr);
  }
  if (size == 0)
    throw CommandError("cannot find '" + name + "'. Give the game's path, in quotes if it has spaces.",
                       CommandError::kNotFound);
  return path.substr(0, size);
}

void check_game(const std::string& name, const std::wstring& path) {
  std::ifstream file(std::filesystem::path(path), std::ios::binary);
  if (!file)
    throw CommandError("cannot read '" + name + "'. Give the game's .exe.", CommandError::kNotExecutable);
  std::string head(64 * kKiB, 0);
  head.resize(static_cast<size_t>(file.read(head.data(), std::ssize(head)).gcount()));
  const auto image = windows::parse_image(bytes_of(head));
  if (const auto* problem = std::get_if<std::string>(&image))
    throw CommandError("'" + name + "' is " + *problem + ".", CommandError::kNotExecutable);
}

std::string game_command_line() { return std::string(windows::after_dashes(os::narrow(GetCommandLineW()))); }

std::string describe_missing_dll(const std::string& name, DWORD code) {
  return "relan's DLL did not load in '" + name + "', so the game was not let run (status " +
         std::to_string(code) +
         (code == STATUS_DLL_NOT_FOUND ? ": a DLL of relan or of the game is missing" : "") +
         "). See that it runs without relan, that no virus scanner is in the way, or try the drop-in DLLs.";
}

SuspendedGame::SuspendedGame(const std::string& name, const std::wstring& path) {
  const std::string original = game_command_line();
  std::wstring line = os::widen(original.empty() ? name : original);
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION made{};
  // Many old games request elevation, and few need it.
  if (GetEnvironmentVariableW(L"__COMPAT_LAYER", nullptr, 0) == 0)
    SetEnvironmentVariableW(L"__COMPAT_LAYER", L"RunAsInvoker");
  if (CreateProcessW(path.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr,
                     &startup, &made) == 0) {
    const int error = os::last_error();
    throw CommandError(
        "cannot start '" + name + "': " + os::describe(error) +
            (error == os::kElevationRequired ? ". It asks to be an administrator, so start relan as one."
                                             : ". See that it runs without relan."),
        CommandError::kNotExecutable);
  }
  process_.reset(made.hProcess);
  thread_.reset(made.hThread);
}

SuspendedGame::~SuspendedGame() {
  if (process_) TerminateProcess(process_.get(), CommandError::kFailed);
}

os::Handle SuspendedGame::resume() {
  ResumeThread(thread_.get());
  return std::move(process_);
}

}  // namespace relan::launcher
