// A program that the game starts is put in the room before it runs, or does not run.
#include "apps/windows_dll/call.h"
#include "apps/windows_dll/exports.h"

namespace relan::windows::dll {
namespace {

template <auto Create, typename Char, typename Startup>
BOOL WINAPI create(const Char* path, Char* line, SECURITY_ATTRIBUTES* process, SECURITY_ATTRIBUTES* thread,
                   BOOL inherit, DWORD flags, void* environment, const Char* folder, Startup* startup,
                   PROCESS_INFORMATION* made) {
  if (Create(path, line, process, thread, inherit, flags | CREATE_SUSPENDED, environment, folder, startup,
             made) == 0) {
    // Otherwise the shell would try again, through a service.
    if (last_error() == os::kElevationRequired) {
      say("did not let the game start a program as an administrator. If it must, start relan as one.");
      SetLastError(ERROR_NOT_SUPPORTED);
    }
    return FALSE;
  }
  const bool is_watched = (flags & (CREATE_SUSPENDED | DEBUG_PROCESS | DEBUG_ONLY_THIS_PROCESS)) != 0;
  if (Call(Op::kAdopt, 0, {made->dwProcessId, is_watched}).run() == 0) {
    if ((flags & CREATE_SUSPENDED) == 0) ResumeThread(made->hThread);
    return TRUE;
  }
  TerminateProcess(made->hProcess, 1);
  CloseHandle(made->hThread);
  CloseHandle(made->hProcess);
  *made = {};
  SetLastError(ERROR_NOT_SUPPORTED);
  return FALSE;
}

constexpr auto kAnsi = [](auto... arguments) { return ::CreateProcessA(arguments...); };
constexpr auto kWide = [](auto... arguments) { return ::CreateProcessW(arguments...); };

UINT WINAPI WinExec(const char* line, UINT show) {
  constexpr DWORD kIdlePatienceMs = 30'000;
  constexpr UINT kStarted = 33;
  STARTUPINFOA startup{
      .cb = sizeof startup, .dwFlags = STARTF_USESHOWWINDOW, .wShowWindow = static_cast<WORD>(show)};
  PROCESS_INFORMATION made{};
  std::string text = line == nullptr ? "" : line;
  if (create<kAnsi, char>(nullptr, text.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr, &startup,
                          &made) == 0)
    return GetLastError() <= ERROR_PATH_NOT_FOUND ? GetLastError() : ERROR_BAD_FORMAT;
  using Wait = DWORD WINAPI(HANDLE, DWORD);
  if (HMODULE user = GetModuleHandleW(L"user32.dll"))
    reinterpret_cast<Wait*>(reinterpret_cast<void*>(GetProcAddress(user, "WaitForInputIdle")))(
        made.hProcess, kIdlePatienceMs);
  CloseHandle(made.hThread);
  CloseHandle(made.hProcess);
  return kStarted;
}

}  // namespace

Exports process_exports() {
  static const std::array kList{RELAN_AS(CreateProcessA, create<kAnsi>),
                                RELAN_AS(CreateProcessW, create<kWide>), RELAN_OURS(WinExec)};
  return kList;
}

}  // namespace relan::windows::dll
