#include "core/bytes/dashes.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan {
namespace {

std::string replace_each(std::string_view text, std::initializer_list<std::string_view> dashes,
                         std::string_view replacement) {
  std::string result;
  while (!text.empty()) {
    const auto* dash =
        std::ranges::find_if(dashes, [&](std::string_view one) { return text.starts_with(one); });
    result.append(dash == dashes.end() ? text.substr(0, 1) : replacement);
    text.remove_prefix(dash == dashes.end() ? 1 : dash->size());
  }
  return result;
}

}  // namespace

std::string restore_hyphens(std::string_view text) {
  return replace_each(text, {"\u2010", "\u2011", "\u2012", "\u2212", "\uFE63", "\uFF0D"}, "-");
}

std::string replace_long_dashes(std::string_view text, std::string_view replacement) {
  return replace_each(text, {"\u2013", "\u2014", "\u2015"}, replacement);
}

bool is_separator(std::string_view word) {
  const std::string plain = restore_hyphens(word);
  return replace_long_dashes(plain, "--") == "--" || replace_long_dashes(plain, "-") == "--";
}

std::optional<std::string> restore_option(std::string_view word) {
  const std::string_view typed = word.substr(0, word.find('='));
  const std::string plain = replace_long_dashes(restore_hyphens(typed), "-");
  const size_t start = plain.find_first_not_of('-');
  if (plain == typed || start == 0 || start == std::string::npos) return std::nullopt;
  const std::string name = plain.substr(start);
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; };
  if (!is_letter(name.front()) || !std::ranges::all_of(name, is_allowed)) return std::nullopt;
  return std::string(name.size() == 1 ? "-" : "--").append(name).append(word.substr(typed.size()));
}

std::vector<std::string> restore_dashes(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (is_separator(word)) {
      word = "--";
      break;
    }
    word = restore_option(word).value_or(word);
  }
  return words;
}

}  // namespace relan
