// Splits a Windows command line into arguments.
#pragma once

#include <string>
#include <vector>

namespace relan::windows {

struct Word {
  std::string text;
  size_t start = 0;  // offset in the command line
};

// Follows Microsoft's C runtime. In the first word, the program name, a backslash is never an escape.
std::vector<Word> split_command_line(std::string_view line);

// Returns the text after the word "--" verbatim, because many games parse their command line themselves.
// A long dash counts as "--", as in restore_dashes().
std::string_view after_dashes(std::string_view line);

}  // namespace relan::windows
