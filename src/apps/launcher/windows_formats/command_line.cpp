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

std::string quote_word(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string_view::npos) return std::string(word);
  std::string text = "\"";
  size_t slashes = 0;  // backslashes are doubled only before a quote
  for (const char c : word) {
    if (c == '"') text.append(slashes + 1, '\\');
    slashes = c == '\\' ? slashes + 1 : 0;
    text += c;
  }
  return text.append(slashes, '\\') + '"';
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

std::optional<std::vector<std::string>> split_arguments(std::string_view text) {
  // The first x stands for the program name. The last x is a word of its own unless a quote is open.
  const std::string line = "x " + std::string(text) + " x";
  const std::vector<Word> words = split_command_line(line);
  if (words.back().start != line.size() - 1) return std::nullopt;
  std::vector<std::string> arguments;
  for (size_t i = 1; i + 1 < words.size(); ++i) arguments.push_back(words[i].text);
  return arguments;
}

std::string join_arguments(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& argument : arguments) line += (line.empty() ? "" : " ") + quote_word(argument);
  return line;
}

std::string_view after_dashes(std::string_view line) {
  const std::vector<Word> words = split_command_line(line);
  const auto dashes = std::ranges::find_if(words, is_separator, &Word::text);
  return words.end() - dashes < 2 ? std::string_view() : line.substr(std::next(dashes)->start);
}

}  // namespace relan::windows
