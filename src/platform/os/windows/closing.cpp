#include "platform/os/windows/closing.h"

#include <mutex>
#include <thread>
#include <vector>

#include "platform/os/win32.h"

namespace relan::os {
namespace {

// Never freed, because a handler may run at any time.
struct ClosingActions {
  std::mutex mutex;
  std::vector<std::function<void()>> list;
};

ClosingActions& closing_actions() {
  static auto* const instance = new ClosingActions;
  return *instance;
}

void run_closing_actions() {
  const std::lock_guard lock(closing_actions().mutex);
  const std::vector<std::jthread> threads(closing_actions().list.begin(), closing_actions().list.end());
}

// Returning FALSE lets the default handler end the process.
BOOL WINAPI handle_console_event(DWORD event) {
  if (event != CTRL_C_EVENT) run_closing_actions();
  return FALSE;
}

LRESULT CALLBACK handle_session_message(HWND window, UINT message, WPARAM is_ending, LPARAM detail) {
  if (message == WM_ENDSESSION && is_ending != 0) run_closing_actions();
  return message == WM_CLOSE ? 0 : DefWindowProcW(window, message, is_ending, detail);
}

// A process that has loaded user32.dll gets no console event for a logoff or a shutdown. Only its top-level
// windows are told, so this one has a hidden window.
void watch_session() {
  const WNDCLASSW kind{.lpfnWndProc = handle_session_message, .lpszClassName = L"relan session"};
  RegisterClassW(&kind);
  if (CreateWindowExW(0, kind.lpszClassName, L"", 0, 0, 0, 0, 0, nullptr, nullptr, nullptr, nullptr) ==
      nullptr)
    return;
  for (MSG message; GetMessageW(&message, nullptr, 0, 0) > 0;) DispatchMessageW(&message);
}

}  // namespace

void before_process_is_closed(std::function<void()> action) {
  const std::lock_guard lock(closing_actions().mutex);
  if (closing_actions().list.empty()) {
    SetConsoleCtrlHandler(handle_console_event, TRUE);
    std::thread(watch_session).detach();
  }
  closing_actions().list.push_back(std::move(action));
}

}  // namespace relan::os
