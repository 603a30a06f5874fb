// Converts between a Windows command line and its arguments.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace relan::windows {

struct Word {
  std::string text;
  size_t start = 0;  // offset in the command line
};

// Follows Microsoft's C runtime. In the first word, the program name, a backslash is never an escape.
std::vector<Word> split_command_line(std::string_view line);

// Splits the part of a command line that follows the program name. Returns nullopt for an open quote.
std::optional<std::vector<std::string>> split_arguments(std::string_view text);

// Quotes only the arguments that need it. The first may be a program name.
std::string join_arguments(const std::vector<std::string>& arguments);

// Returns the text after the word "--" verbatim, because many games parse their command line themselves.
// A long dash counts as "--", as in restore_dashes().
std::string_view after_dashes(std::string_view line);

}  // namespace relan::windows
