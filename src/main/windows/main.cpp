// The entry point on Windows.
#include <iostream>

#include "apps/cli/commands.h"
#include "apps/launcher/common/windows/console.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "core/bytes/dashes.h"
#include "platform/os/win32.h"
// Must follow the Windows headers.
#include <mmsystem.h>

namespace {

// After a double click or a click on a link, the console exists only for this process. Its handles must not
// stay in use, because a later file or socket can get the same value.
bool close_own_console() {
  if (std::array<DWORD, 2> users{}; GetConsoleProcessList(users.data(), users.size()) != 1) return false;
  for (FILE* stream : {stdout, stderr}) static_cast<void>(freopen("NUL", "w", stream));
  for (const DWORD handle : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE})
    SetStdHandle(handle, nullptr);
  FreeConsole();
  return true;
}

}  // namespace

int main() {
  using namespace relan;
  // Ask for 1 ms timers. This process times the game's socket calls, and the resolution is per process.
  timeBeginPeriod(1);
  windows::Console console;
  std::streambuf* const own = std::cerr.rdbuf(&console);
  cli::Words words;
  for (const windows::Word& word : windows::split_command_line(os::narrow(GetCommandLineW())))
    words.push_back(word.text);
  if (!words.empty()) words.erase(words.begin());
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  const bool asks_for_window =
      words.empty() || (words.front() == "ui" && std::ranges::none_of(words, is_option));
  if (asks_for_window && close_own_console() && words.empty()) words.emplace_back("ui");
  const int status = cli::dispatch({}, restore_dashes(words));
  std::cout.flush();
  std::cerr.rdbuf(own);
  windows::Console::drain();
  // Other threads are still blocked, waiting on exited programs, so static destructors must not run.
  TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
}
