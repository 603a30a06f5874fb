#include "core/link/pasted_text.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::link {
namespace {

// No-break, thin and zero-width spaces, the soft hyphen, direction marks, line separators and the BOM.
// NOLINTBEGIN(misc-misleading-bidirectional): the source has only escapes
constexpr std::string_view kInvisible =
    "\u00A0\u00AD\u061C\u2007\u2009\u200A\u200B\u200C\u200D\u200E\u200F\u2028\u2029\u202A\u202B\u202C\u202D"
    "\u202E\u202F\u2060\u2066\u2067\u2068\u2069\uFEFF";
// NOLINTEND(misc-misleading-bidirectional)
constexpr std::string_view kWhiteSpace = " \t\r\n";
// The first four are punctuation only around a keyed invite. A plain room's URL may well end in one of them.
constexpr std::string_view kKeyedPunctuation =
    "/_~| \t\r\n\"'<>()[]`*.,;:!?\u00AB\u00BB\u2018\u2019\u201A\u201C\u201D\u201E\u2026\u2039\u203A";
constexpr std::string_view kPunctuation = kKeyedPunctuation.substr(4);

// Returns the size of the UTF-8 character of `set` that is at the start or the end of `text`, or 0.
size_t match(std::string_view set, std::string_view text, bool at_end = false) {
  while (!set.empty()) {
    const auto lead = static_cast<uint8_t>(set.front());
    const std::string_view character = set.substr(0, lead < 0x80 ? 1 : lead >> 4 == 0xE ? 3 : 2);
    if (at_end ? text.ends_with(character) : text.starts_with(character)) return character.size();
    set.remove_prefix(character.size());
  }
  return 0;
}

std::string without_any(std::string_view set, std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const size_t size = match(set, text);
    if (size == 0) kept += text.front();
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return kept;
}

// Whether the last character closes a bracket of the URL, as in ws://[::1] and ws://relay/doom(2).
bool ends_in_own_bracket(std::string_view text) {
  const char close = text.back();
  const char open = close == ')' ? '(' : '[';
  return (close == ')' || close == ']') && std::ranges::count(text, open) >= std::ranges::count(text, close);
}

}  // namespace

bool has_keyed_scheme(std::string_view text) {
  const size_t end = text.find("://");
  return end != std::string_view::npos && list_contains("relan,relans", text.substr(0, end));
}

std::string from_web_address(std::string_view text) {
  const size_t end = text.find("://");
  if (end == std::string::npos || !list_contains("http,https", text.substr(0, end))) return std::string(text);
  text.remove_prefix(std::string_view("http").size());
  std::string_view code = text;
  std::string_view page = take_until(code, '#');
  if (code.find_first_not_of(kKeyedPunctuation) == std::string::npos) return std::string("ws").append(text);
  // An invite's own query follows its code. Some sites add a query to every link, before the '#'.
  page = take_until(page, '?');
  return std::string("relan").append(page).append(page.ends_with('/') ? "" : "/").append(code);
}

std::string strip_pasted(std::string_view text) {
  const std::string visible = without_any(kInvisible, text);
  text = visible;
  // A chat program turns "--" into an en dash or an em dash.
  for (const std::string_view dashes : {" -- ", " \u2013 ", " \u2014 "})
    text = text.substr(0, text.find(dashes));
  constexpr std::string_view kCommand = "join";
  const size_t command = to_lower(text.substr(0, text.find("://"))).rfind(kCommand);
  if (command != std::string::npos) text.remove_prefix(command + kCommand.size());
  while (const size_t size = match(kKeyedPunctuation, text)) text.remove_prefix(size);

  const std::string invite = from_web_address(text);
  text = invite;
  const std::string joined = without_any(kWhiteSpace, text);
  const bool keyed = has_keyed_scheme(joined);
  if (keyed) text = joined;
  while (const size_t size = match(keyed ? kKeyedPunctuation : kPunctuation, text, /*at_end=*/true)) {
    if (!keyed && ends_in_own_bracket(text)) break;
    text.remove_suffix(size);
  }
  return std::string(text);
}

}  // namespace relan::link
