// Hooks for process creation. A child of the game joins the room before it runs, or is terminated.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {
namespace {

template <auto Create, typename Char, typename Startup>
BOOL WINAPI create_process(const Char* path, Char* line, SECURITY_ATTRIBUTES* process,
                           SECURITY_ATTRIBUTES* thread, BOOL inherit, DWORD flags, void* environment,
                           const Char* folder, Startup* startup, PROCESS_INFORMATION* info) {
  if (Create(path, line, process, thread, inherit, flags | CREATE_SUSPENDED, environment, folder, startup,
             info) == 0) {
    // Hide ERROR_ELEVATION_REQUIRED. ShellExecute() would retry through a Windows service, and the child
    // would run unhooked.
    if (last_error() == os::kElevationRequired) {
      log_line("did not let the game start a program as an administrator. If it must, start relan as one.");
      SetLastError(ERROR_NOT_SUPPORTED);
    }
    return FALSE;
  }
  // kAdopt makes the broker inject this DLL into the child. A game that suspends or debugs its child may
  // patch the child's entry point, so the broker then leaves that entry point alone.
  const bool parent_may_patch = (flags & (CREATE_SUSPENDED | DEBUG_PROCESS | DEBUG_ONLY_THIS_PROCESS)) != 0;
  if (BrokerCall(ProcessOp::kAdopt, 0, {info->dwProcessId, parent_may_patch}).run() == 0) {
    if ((flags & CREATE_SUSPENDED) == 0) ResumeThread(info->hThread);
    return TRUE;
  }
  TerminateProcess(info->hProcess, 1);
  CloseHandle(info->hThread);
  CloseHandle(info->hProcess);
  *info = {};
  return fail(ERROR_NOT_SUPPORTED, FALSE);
}

constexpr auto kAnsi = [](auto... arguments) { return ::CreateProcessA(arguments...); };
constexpr auto kWide = [](auto... arguments) { return ::CreateProcessW(arguments...); };

UINT WINAPI WinExec(const char* line, UINT show) {
  constexpr DWORD kInputIdleTimeoutMs = 30'000;
  constexpr UINT kStarted = 33;  // WinExec() returns more than 31 on success
  STARTUPINFOA startup{
      .cb = sizeof startup, .dwFlags = STARTF_USESHOWWINDOW, .wShowWindow = static_cast<WORD>(show)};
  PROCESS_INFORMATION info{};
  std::string text = line == nullptr ? "" : line;
  if (create_process<kAnsi, char>(nullptr, text.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr,
                                  &startup, &info) == 0)
    return GetLastError() <= ERROR_PATH_NOT_FOUND ? GetLastError() : ERROR_BAD_FORMAT;
  using Wait = DWORD WINAPI(HANDLE, DWORD);
  if (HMODULE user = GetModuleHandleW(L"user32.dll"))
    reinterpret_cast<Wait*>(reinterpret_cast<void*>(GetProcAddress(user, "WaitForInputIdle")))(
        info.hProcess, kInputIdleTimeoutMs);
  CloseHandle(info.hThread);
  CloseHandle(info.hProcess);
  return kStarted;
}

}  // namespace

ApiHooks process_hooks() {
  return {RELAN_HOOK_AS(CreateProcessA, create_process<kAnsi>),
          RELAN_HOOK_AS(CreateProcessW, create_process<kWide>), RELAN_HOOK(WinExec)};
}

}  // namespace relan::windows::dll
