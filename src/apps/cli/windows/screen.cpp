// Uses the console API, because consoles before Windows 10 have no escape sequences.
#include "apps/cli/screen.h"

#include <cstdio>

#include "platform/os/win32.h"

namespace relan::cli {

bool output_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode) != 0;
}

void write_output(std::string_view text) {
  const std::wstring wide = os::widen(text);
  DWORD written = 0;
  if (!output_is_terminal() || WriteConsoleW(GetStdHandle(STD_OUTPUT_HANDLE), wide.data(),
                                             static_cast<DWORD>(wide.size()), &written, nullptr) == 0) {
    // Not std::cout, which main() leads to this function.
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
    static_cast<void>(std::fflush(stdout));
  }
}

void clear_screen() {
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(output, &screen) == 0) return;
  const COORD top{0, screen.srWindow.Top};
  const int cells = screen.dwSize.X * (screen.srWindow.Bottom - screen.srWindow.Top + 1);
  DWORD written = 0;
  FillConsoleOutputCharacterW(output, L' ', static_cast<DWORD>(cells), top, &written);
  SetConsoleCursorPosition(output, top);
}

}  // namespace relan::cli
