#pragma once

#include <string>
#include <vector>

namespace relan::windows {

struct Word {
  std::string text;
  size_t start = 0;  // in the line
};

// By the rules of Microsoft's C runtime. The first word is the program's, in which a backslash is never
// special.
std::vector<Word> split_command_line(std::string_view line);

// What follows the word "--", exactly as it was typed, since many games split their line by rules of their
// own.
std::string_view after_dashes(std::string_view line);

}  // namespace relan::windows
