#include "apps/cli/screen.h"

#include <unistd.h>

#include <iostream>

namespace relan::cli {

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }
void write_output(std::string_view text) { std::cout << text << std::flush; }
void clear_screen() { std::cout << "\033[H\033[J"; }

}  // namespace relan::cli
