// Undoes what chat programs and word processors do to a command line: they turn "--" or "-" into a long dash,
// and "-" into one of Unicode's hyphens.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace relan {

// Replaces Unicode's hyphens and minus signs, each of which can only stand for one '-'.
std::string restore_hyphens(std::string_view text);
// Replaces each en dash, em dash and horizontal bar, which can stand for "-" or for "--".
std::string replace_long_dashes(std::string_view text, std::string_view replacement);

// Whether `word` is "--", or changed dashes that stand for it.
bool is_separator(std::string_view word);

// If `word` is an option with a changed dash in or before its name, returns that option as relan spells
// options. A value after '=' is not changed.
std::optional<std::string> restore_option(std::string_view word);

// Restores the options and the separator in a command's words. The game's words, after the separator, are not
// changed, because a game's options may start with one dash or with two.
std::vector<std::string> restore_dashes(std::vector<std::string> words);

}  // namespace relan
