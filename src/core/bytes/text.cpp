#include "core/bytes/text.h"

#include <algorithm>
#include <charconv>

#include "core/bytes/reader.h"

namespace relan {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string to_lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool list_contains(std::string_view list, std::string_view token) {
  while (!list.empty()) {
    if (equals_ignoring_case(trim(take_until(list, ',')), token)) return true;
  }
  return false;
}

std::optional<uint64_t> parse_decimal(std::string_view text, uint64_t max) {
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size() || value > max) return std::nullopt;
  return value;
}

std::string to_hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text.append({kDigits[byte >> 4], kDigits[byte & 0xF]});
  return text;
}

bool parse_hex(std::string_view text, MutableBytes bytes) {
  if (text.size() != 2 * bytes.size()) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t digit = std::string_view("0123456789abcdef").find(text[i]);
    if (digit == std::string_view::npos) return false;
    bytes[i / 2] = static_cast<uint8_t>(size_t{bytes[i / 2]} << 4 | digit);
  }
  return true;
}

void append_utf8(std::string& text, uint32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(extra == 0 ? code : 0xFF80 >> extra | code >> (6 * extra));
  for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

bool is_utf8(ByteView bytes) {
  Reader reader(bytes);
  while (reader.remaining() > 0) {
    const uint8_t lead = reader.u8();
    if (lead < 0x80) continue;
    if (lead < 0xC2 || lead > 0xF4) return false;
    const int trailing = 1 + static_cast<int>(lead >= 0xE0) + static_cast<int>(lead >= 0xF0);
    uint32_t point = lead & (0x3FU >> trailing);
    for (int i = 0; i < trailing; ++i) {
      const uint8_t next = reader.u8();
      if ((next & 0xC0) != 0x80) return false;
      point = point << 6 | (next & 0x3FU);
    }
    const bool overlong = (trailing == 2 && point < 0x800) || (trailing == 3 && point < 0x10000);
    if (overlong || (point >= 0xD800 && point <= 0xDFFF) || point > 0x10FFFF) return false;
  }
  return true;
}

std::string printable(std::string_view text, size_t max) {
  std::string result;
  for (const uint8_t& byte : bytes_of(text.substr(0, max))) {
    if (byte >= ' ' && byte <= '~') {
      result += static_cast<char>(byte);
    } else {
      result.append("\\x").append(to_hex({&byte, 1}));
    }
  }
  if (text.size() > max) result += "...";
  return result;
}

}  // namespace relan
