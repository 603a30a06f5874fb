// The entry point on Windows.
#include <iostream>

#include "apps/cli/commands.h"
#include "apps/cli/screen.h"
#include "apps/launcher/common/windows/console.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/librelan/wsa.h"
#include "apps/ui/commands.h"
#include "core/bytes/dashes.h"
#include "core/bytes/text.h"
#include "platform/os/win32.h"
#include "platform/os/windows/closing.h"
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

// This process times the game's socket calls, and since Windows 10 the timers' resolution is per process.
void request_prompt_timers() {
  timeBeginPeriod(1);
  // Windows slows a process whose window is hidden, as ours is behind a game, and Windows 11 then also
  // ignores timeBeginPeriod(). Windows 7 lacks the call that opts out, and Windows 10 refuses the flag for
  // timers.
  using SetInformation = BOOL WINAPI(HANDLE, PROCESS_INFORMATION_CLASS, void*, DWORD);
  auto* const set_information = reinterpret_cast<SetInformation*>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "SetProcessInformation")));
  if (set_information == nullptr) return;
  for (const ULONG policies : std::array<ULONG, 2>{
           PROCESS_POWER_THROTTLING_EXECUTION_SPEED | PROCESS_POWER_THROTTLING_IGNORE_TIMER_RESOLUTION,
           PROCESS_POWER_THROTTLING_EXECUTION_SPEED}) {
    PROCESS_POWER_THROTTLING_STATE off{PROCESS_POWER_THROTTLING_CURRENT_VERSION, policies, /*StateMask=*/0};
    if (set_information(GetCurrentProcess(), ProcessPowerThrottling, &off, sizeof off) != 0) return;
  }
}

// Without this, the others would wait for a player whose relan Windows has ended.
void leave_room_at_once() {
  using namespace relan::librelan;
  host_call(0, [](const auto& /*host*/) { runtime().shut_down(); });
}

// Passes std::cout to write_output(), because a console would read UTF-8 in its own code page.
class StandardOutput final : public std::streambuf {
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    relan::cli::write_output({text, static_cast<size_t>(size)});
    return size;
  }
  int overflow(int c) override {
    if (c != traits_type::eof()) relan::cli::write_output(std::string(1, static_cast<char>(c)));
    return 0;
  }
};

}  // namespace

int main() {
  using namespace relan;
  request_prompt_timers();
  StandardOutput output;
  std::cout.rdbuf(&output);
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
  if (!words.empty() &&
      list_contains("host,join,serve-drop-in," + std::string(ui::kRoomCommand), words.front()))
    os::before_process_is_closed(leave_room_at_once);
  const int status = cli::dispatch({}, restore_dashes(words));
  std::cerr.rdbuf(own);
  windows::Console::drain();
  // Other threads are still blocked, waiting on exited programs, so static destructors must not run.
  TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
}
