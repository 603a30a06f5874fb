#include "core/bytes/ini.h"

#include <utility>

#include "core/bytes/text.h"

namespace relan {
namespace {

// Normalises line ends, drops byte order marks and Ctrl-Z, and undoes the typographic spaces and quotes that
// chat programs and word processors insert.
std::string normalise(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> kPlain[] = {
      {"\uFEFF", ""},   {"\u200B", ""},  {"\x1A", ""},    {"\u00A0", " "}, {"\u201C", "\""},
      {"\u201D", "\""}, {"\u2018", "'"}, {"\u2019", "'"}, {"\r\n", "\n"},  {"\r", "\n"}};
  for (const auto& [fancy, plain] : kPlain) {
    for (size_t at = text.find(fancy); at != std::string::npos; at = text.find(fancy, at))
      text.replace(at, fancy.size(), plain);
  }
  return text;
}

}  // namespace

// '#' and ';' start a comment only after white space, so a URL may contain them. A leading ';' always does.
std::string_view ini_value(std::string_view text) {
  text = trim(text);
  if (text.starts_with('"') || text.starts_with('\'')) {
    const char quote = text.front();
    text.remove_prefix(1);
    return trim(take_until(text, quote));
  }
  for (const std::string_view mark : {" ;", "\t;", " #", "\t#"}) text = text.substr(0, text.find(mark));
  return text.starts_with(';') ? std::string_view() : trim(text);
}

std::vector<IniLine> ini_lines(std::string utf8) {
  const std::string text = normalise(std::move(utf8));
  std::vector<IniLine> lines;
  std::string_view rest = text;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = trim(take_until(rest, '\n'));
    // A setting on the line of a section's name must not be skipped with the name.
    const bool is_section = line.starts_with('[') && ini_value(line).find('=') == std::string_view::npos;
    if (line.empty() || line.starts_with(';') || line.starts_with('#') || is_section) continue;
    IniLine& read = lines.emplace_back(IniLine{number, std::string(line)});
    read.key = to_lower(trim(take_until(line, '=')));
    if (read.text.find('=') != std::string::npos) read.value = ini_value(line);
  }
  return lines;
}

}  // namespace relan
