// Text helpers that do not depend on the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/bytes/bytes.h"

namespace relan {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string to_lower(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

// Strips leading and trailing ASCII white space.
std::string_view trim(std::string_view text);

// Returns `text` up to the first `separator` (or all of it), and advances `text` past the separator.
std::string_view take_until(std::string_view& text, char separator);

// Whether a comma-separated list contains `token`, ignoring case.
bool list_contains(std::string_view list, std::string_view token);

// Accepts only digits, and values up to `max`.
std::optional<uint64_t> parse_decimal(std::string_view text, uint64_t max);

std::string to_hex(ByteView bytes);
// Accepts only lower-case hex digits that exactly fill `bytes`.
bool parse_hex(std::string_view text, MutableBytes bytes);
void append_utf8(std::string& text, uint32_t code);  // `code` is a Unicode code point
bool is_utf8(ByteView bytes);
// Returns the first `size` bytes of UTF-8 text, or fewer so that no character is split.
constexpr std::string_view cut_utf8(std::string_view text, size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

// Returns the size of the UTF-8 character at the start of `text`, if a terminal shows that character. Returns
// 0 for invalid UTF-8, a control character, a direction mark, and an invisible character other than ' '.
size_t printable_size(std::string_view text);

// Escapes untrusted text for a terminal or a log line: the bytes that printable_size() refuses become \xNN,
// and text beyond `max` bytes becomes "...".
std::string printable(std::string_view text, size_t max = 200);

}  // namespace relan
