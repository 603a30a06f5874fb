#include "windows/ini.h"

#include <algorithm>
#include <array>

#include "wire/text.h"

namespace relan::windows {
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
std::string decode(ByteView file, const std::function<std::string(std::string_view)>& from_ansi) {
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

// A comment follows a blank, since a URL may have a '#' of its own.
std::string_view value_of(std::string_view text) {
  text = trim(text);
  if (text.starts_with('"') || text.starts_with('\'')) {
    const char quote = text.front();
    text.remove_prefix(1);
    return trim(take_until(text, quote));
  }
  for (const std::string_view mark : {" ;", "\t;", " #", "\t#"}) text = text.substr(0, text.find(mark));
  return text.starts_with(';') ? std::string_view() : trim(text);
}

// People paste the whole invite.
std::string_view url_in(std::string_view value) {
  for (const std::string_view word : {"relan.exe ", "relan ", "join "}) {
    if (equals_ignoring_case(value.substr(0, word.size()), word)) value = trim(value.substr(word.size()));
  }
  return value_of(value);
}

}  // namespace

std::variant<std::vector<std::string>, std::string> ini_to_words(
    ByteView file, const std::function<std::string(std::string_view)>& from_ansi) {
  if (file.size() > kMaxIniSize)
    return "relan.ini is above 64 KiB. It needs only a line with the room's url.";
  const std::string text = decode(file, from_ansi);
  std::vector<std::string> words{{}};
  std::string_view rest = text;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_until(rest, '\n'));
    if (line.empty() || line.starts_with(';') || line.starts_with('#') || line.starts_with('[')) continue;
    std::string_view value = line;
    const std::string key = to_lower(trim(take_until(value, '=')));
    value = value_of(value);
    const std::string place = "line " + std::to_string(number) + " of relan.ini";
    if (line.find('=') == std::string_view::npos || !list_contains("url,name,alias,hold,ca,version", key) ||
        key.empty())
      return place + " is not understood: '" + printable(line, 40) +
             "'. Write url, name, alias, hold or ca, then '=' and the value.";
    if (value.empty()) continue;
    if (key == "version" && value != "1") return place + " says that it is for a newer relan. Update relan.";
    if (key == "url") words.front() = url_in(value);
    if (key != "url" && key != "version")
      words.push_back(std::string("--").append(key).append("=").append(value));
  }
  if (words.front().empty() || words.front().starts_with('-'))
    return "relan.ini names no room. Put the host's invite there, as in: url = "
           "ws://relay.example.com:9000/room";
  return words;
}

}  // namespace relan::windows
