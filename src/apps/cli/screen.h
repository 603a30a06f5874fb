// Writes and redraws standard output. linux/screen.cpp and windows/screen.cpp implement these.
#pragma once

#include <string_view>

namespace relan::cli {

bool output_is_terminal();
// Writes UTF-8, whatever the code page of a Windows console, and flushes.
void write_output(std::string_view text);
// Blanks the terminal's window, and moves the cursor to its top.
void clear_screen();

}  // namespace relan::cli
