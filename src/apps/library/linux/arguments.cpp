// Splits and quotes words as a POSIX shell does, but expands nothing.
#include <algorithm>

#include "apps/library/search.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

bool is_one_of(std::string_view set, char c) { return set.find(c) != std::string_view::npos; }

// Reads the word at the start of `rest`, and advances `rest`.
std::optional<std::string> take_shell_word(std::string_view& rest) {
  std::string word;
  char quote = 0;
  while (!rest.empty() && (quote != 0 || !is_one_of(" \t\r\n", rest.front()))) {
    const char c = rest.front();
    rest.remove_prefix(1);
    const bool escapes =
        c == '\\' && !rest.empty() && (quote == 0 || (quote == '"' && is_one_of("\"\\$`", rest.front())));
    if (escapes) {
      word += rest.front();
      rest.remove_prefix(1);
    } else if (quote == 0 && is_one_of("'\"", c)) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      word += c;
    }
  }
  if (quote != 0) return std::nullopt;
  return word;
}

std::string quote_shell_word(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || is_one_of("%+,-./:=@_", c) || static_cast<uint8_t>(c) >= 0x80;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

}  // namespace

std::optional<std::vector<std::string>> split_arguments(std::string_view text) {
  std::vector<std::string> words;
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (text.empty()) return words;
    std::optional<std::string> word = take_shell_word(text);
    if (!word) return std::nullopt;
    words.push_back(std::move(*word));
  }
}

std::string join_arguments(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments)
    text.append(text.empty() ? "" : " ").append(quote_shell_word(argument));
  return text;
}

}  // namespace relan::library
