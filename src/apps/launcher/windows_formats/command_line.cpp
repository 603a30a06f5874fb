#include "apps/launcher/windows_formats/command_line.h"

#include <algorithm>

#include "core/bytes/dashes.h"

namespace relan::windows {
namespace {

constexpr std::string_view kBlanks = " \t";

// Reads the word at `at`, and advances `at`. `escapes`: \" gives a quote, and so does "" inside quotes.
std::string take_word(std::string_view line, size_t& at, bool escapes) {
  std::string word;
  for (bool quoted = false;
       at < line.size() && (quoted || kBlanks.find(line[at]) == std::string_view::npos);) {
    const size_t slashes = escapes ? std::min(line.find_first_not_of('\\', at), line.size()) - at : 0;
    const bool quote = line.substr(at + slashes).starts_with('"');
    word.append(quote ? slashes / 2 : slashes, '\\');
    at += slashes;
    if (!quote) {
      if (slashes == 0) word += line[at++];
    } else if (slashes % 2 == 1 || (escapes && quoted && line.substr(at).starts_with("\"\""))) {
      word += '"';
      at += 2 - slashes % 2;
    } else {
      quoted = !quoted;
      ++at;
    }
  }
  return word;
}

}  // namespace

std::vector<Word> split_command_line(std::string_view line) {
  std::vector<Word> words;
  for (size_t at = line.find_first_not_of(kBlanks); at < line.size();
       at = line.find_first_not_of(kBlanks, at)) {
    const size_t start = at;
    words.push_back({take_word(line, at, !words.empty()), start});
  }
  return words;
}

std::string_view after_dashes(std::string_view line) {
  const std::vector<Word> words = split_command_line(line);
  const auto dashes = std::ranges::find_if(words, is_separator, &Word::text);
  return words.end() - dashes < 2 ? std::string_view() : line.substr(std::next(dashes)->start);
}

}  // namespace relan::windows
