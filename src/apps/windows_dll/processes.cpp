// Hooks for process creation. A child of the game joins the room before it runs, or is terminated.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/broker_call.h"
#include "apps/windows_dll/game_memory.h"
#include "core/bytes/text.h"
// Needs the Windows headers above.
#include <shellapi.h>

namespace relan::windows::dll {
namespace {

constexpr std::string_view kNoElevation =
    "did not let the game start a program as an administrator. If it must, start relan as one.";

std::string utf8_of(const char* text) { return text != nullptr && can_read_text(text) ? text : ""; }
std::string utf8_of(const wchar_t* text) {
  return text != nullptr && can_read_text(text) ? os::narrow(text) : "";
}

// Calls `create` with `flags` and CREATE_SUSPENDED, and has the broker inject this DLL into the child.
template <typename Char, typename Create>
BOOL start_in_room(const Char* line, DWORD flags, PROCESS_INFORMATION* info, const Create& create) {
  if (create(flags | CREATE_SUSPENDED) == 0) {
    // Hide ERROR_ELEVATION_REQUIRED. ShellExecute() would retry through a Windows service, and the child
    // would run unhooked.
    if (last_error() == os::kElevationRequired) {
      log_line(kNoElevation);
      SetLastError(ERROR_NOT_SUPPORTED);
    }
    return FALSE;
  }
  // A game that suspends or debugs its child may patch the child's entry point, so the broker then leaves
  // that entry point alone.
  const bool parent_may_patch = (flags & (CREATE_SUSPENDED | DEBUG_PROCESS | DEBUG_ONLY_THIS_PROCESS)) != 0;
  const std::string text = utf8_of(line);
  if (BrokerCall(ProcessOp::kAdopt, 0, {os::number_of(info->hProcess), parent_may_patch})
          .data_in(bytes_of(text))
          .run() == 0) {
    if ((flags & CREATE_SUSPENDED) == 0) ResumeThread(info->hThread);
    return TRUE;
  }
  TerminateProcess(info->hProcess, 1);
  CloseHandle(info->hThread);
  CloseHandle(info->hProcess);
  *info = {};
  return fail(ERROR_NOT_SUPPORTED, FALSE);
}

// Holds the system's version of the function that `Hook` replaces.
template <auto Hook>
void* system_function = nullptr;

template <auto Hook, typename... Arguments>
auto call_system(Arguments... arguments) {
  return reinterpret_cast<decltype(Hook)>(system_function<Hook>)(arguments...);
}

template <auto Create, typename Char, typename Startup>
BOOL WINAPI create_process(const Char* path, Char* line, SECURITY_ATTRIBUTES* process,
                           SECURITY_ATTRIBUTES* thread, BOOL inherit, DWORD flags, void* environment,
                           const Char* folder, Startup* startup, PROCESS_INFORMATION* info) {
  return start_in_room(line, flags, info, [&](DWORD all_flags) {
    return Create(path, line, process, thread, inherit, all_flags, environment, folder, startup, info);
  });
}

constexpr auto kAnsi = [](auto... arguments) { return ::CreateProcessA(arguments...); };
constexpr auto kWide = [](auto... arguments) { return ::CreateProcessW(arguments...); };

template <typename Char, typename Startup>
BOOL WINAPI create_as_user(HANDLE token, const Char* path, Char* line, SECURITY_ATTRIBUTES* process,
                           SECURITY_ATTRIBUTES* thread, BOOL inherit, DWORD flags, void* environment,
                           const Char* folder, Startup* startup, PROCESS_INFORMATION* info) {
  return start_in_room(line, flags, info, [&](DWORD all_flags) {
    return call_system<create_as_user<Char, Startup>>(token, path, line, process, thread, inherit, all_flags,
                                                      environment, folder, startup, info);
  });
}

BOOL WINAPI create_with_token(HANDLE token, DWORD logon, const wchar_t* path, wchar_t* line, DWORD flags,
                              void* environment, const wchar_t* folder, STARTUPINFOW* startup,
                              PROCESS_INFORMATION* info) {
  return start_in_room(line, flags, info, [&](DWORD all_flags) {
    return call_system<create_with_token>(token, logon, path, line, all_flags, environment, folder, startup,
                                          info);
  });
}

// Another user's process cannot open the broker's mailbox.
BOOL WINAPI create_with_logon(const wchar_t* /*user*/, const wchar_t* /*domain*/, const wchar_t* /*password*/,
                              DWORD /*logon*/, const wchar_t* /*path*/, wchar_t* /*line*/, DWORD /*flags*/,
                              void* /*environment*/, const wchar_t* /*folder*/, STARTUPINFOW* /*startup*/,
                              PROCESS_INFORMATION* /*info*/) {
  log_line("did not let the game start a program as another user, which would be on the real network.");
  return fail(ERROR_NOT_SUPPORTED, FALSE);
}

// With these verbs a Windows service starts the program, unhooked. A game that is elevated already needs no
// verb to start an elevated program. Returns false if the game may not go on.
template <typename Char>
bool remove_elevation(const Char*& verb) {
  const std::string name = utf8_of(verb);
  if (!list_contains("runas,runasuser", name)) return true;
  auto* const is_admin = reinterpret_cast<BOOL(WINAPI*)()>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"shell32.dll"), "IsUserAnAdmin")));
  verb = nullptr;
  if (equals_ignoring_case(name, "runas") && is_admin != nullptr && is_admin() != 0) return true;
  log_line(kNoElevation);
  return fail(ERROR_ACCESS_DENIED, false);
}

template <typename Char>
HINSTANCE WINAPI shell_execute(HWND window, const Char* verb, const Char* file, const Char* arguments,
                               const Char* folder, int show) {
  if (!remove_elevation(verb)) return static_cast<HINSTANCE>(os::handle_from(SE_ERR_ACCESSDENIED));
  return call_system<shell_execute<Char>>(window, verb, file, arguments, folder, show);
}

template <typename Request>
BOOL WINAPI shell_execute_ex(Request* request) {
  if (!can_write(request)) return call_system<shell_execute_ex<Request>>(request);
  const auto* const verb = request->lpVerb;
  const bool may_run = remove_elevation(request->lpVerb);
  if (!may_run) request->hInstApp = static_cast<HINSTANCE>(os::handle_from(SE_ERR_ACCESSDENIED));
  const BOOL result = may_run ? call_system<shell_execute_ex<Request>>(request) : FALSE;
  request->lpVerb = verb;
  return result;
}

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

#define RELAN_WRAP(name, ...) RELAN_HOOK_AS(name, __VA_ARGS__, &system_function<__VA_ARGS__>)

ApiHooks process_hooks() {
  return {RELAN_HOOK_AS(CreateProcessA, create_process<kAnsi>),
          RELAN_HOOK_AS(CreateProcessW, create_process<kWide>),
          RELAN_HOOK(WinExec),
          RELAN_WRAP(CreateProcessAsUserA, create_as_user<char, STARTUPINFOA>),
          RELAN_WRAP(CreateProcessAsUserW, create_as_user<wchar_t, STARTUPINFOW>),
          RELAN_WRAP(CreateProcessWithTokenW, create_with_token),
          RELAN_HOOK_AS(CreateProcessWithLogonW, create_with_logon)};
}

ApiHooks shell_hooks() {
  return {RELAN_WRAP(ShellExecuteA, shell_execute<char>), RELAN_WRAP(ShellExecuteW, shell_execute<wchar_t>),
          RELAN_WRAP(ShellExecuteExA, shell_execute_ex<SHELLEXECUTEINFOA>),
          make_hook<decltype(::ShellExecuteExA)>("ShellExecuteEx", shell_execute_ex<SHELLEXECUTEINFOA>),
          RELAN_WRAP(ShellExecuteExW, shell_execute_ex<SHELLEXECUTEINFOW>)};
}

}  // namespace relan::windows::dll
