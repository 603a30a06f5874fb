#include "core/bytes/ini.h"

#include <array>

#include "core/bytes/text.h"

namespace relan {
namespace {

std::string from_utf16(ByteView bytes, size_t high_byte) {
  std::string text;
  uint32_t lead = 0;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const uint32_t unit = uint32_t{bytes[at + high_byte]} << 8 | bytes[at + 1 - high_byte];
    if (unit >> 11 != 0x1B) append_utf8(text, unit);
    if (unit >> 10 == 0x37 && lead >> 10 == 0x36)
      append_utf8(text, 0x10000 + ((lead & 0x3FF) << 10 | (unit & 0x3FF)));
    lead = unit;
  }
  return text;
}

// Also undoes what chat programs and word processors make of spaces and quotes.
std::string decode(ByteView file, const FromAnsi& from_ansi) {
  const std::string_view raw = text_of(file);
  std::string text(raw);
  if (raw.starts_with("\xFF\xFE") || raw.find('\0') == 1) {
    text = from_utf16(file, 1);
  } else if (raw.starts_with("\xFE\xFF") || raw.starts_with('\0')) {
    text = from_utf16(file, 0);
  } else if (!is_utf8(file)) {
    text = from_ansi(raw);
  }
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kPlain{{{"\uFEFF", ""},
                                                                                  {"\u200B", ""},
                                                                                  {"\x1A", ""},
                                                                                  {"\u00A0", " "},
                                                                                  {"\u201C", "\""},
                                                                                  {"\u201D", "\""},
                                                                                  {"\u2018", "'"},
                                                                                  {"\u2019", "'"},
                                                                                  {"\r\n", "\n"},
                                                                                  {"\r", "\n"}}};
  for (const auto& [fancy, plain] : kPlain) {
    for (size_t at = text.find(fancy); at != std::string::npos; at = text.find(fancy, at))
      text.replace(at, fancy.size(), plain);
  }
  return text;
}

}  // namespace

// A trailing comment must follow white space, because a URL may contain '#'.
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

std::vector<IniLine> ini_lines(ByteView file, const FromAnsi& from_ansi) {
  const std::string text = decode(file, from_ansi);
  std::vector<IniLine> lines;
  std::string_view rest = text;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = trim(take_until(rest, '\n'));
    if (line.empty() || line.starts_with(';') || line.starts_with('#') || line.starts_with('[')) continue;
    IniLine& read = lines.emplace_back(IniLine{number, std::string(line)});
    read.key = to_lower(trim(take_until(line, '=')));
    if (read.text.find('=') != std::string::npos) read.value = ini_value(line);
  }
  return lines;
}

}  // namespace relan
