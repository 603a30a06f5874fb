// Redraws standard output in place. linux/screen.cpp and windows/screen.cpp implement these.
#pragma once

namespace relan::cli {

bool output_is_terminal();
// Blanks the terminal's window, and moves the cursor to its top.
void clear_screen();

}  // namespace relan::cli
