#include "core/bytes/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace relan {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

struct Utf8Character {
  uint32_t code = 0;
  size_t size = 0;  // 0 if the bytes are not valid UTF-8
};

Utf8Character first_character(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return {lead, 1};
  const size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size) return {};
  uint32_t code = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    const auto next = static_cast<uint8_t>(text[i]);
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3FU);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  if (overlong || (code >= 0xD800 && code <= 0xDFFF) || code > 0x10FFFF) return {};
  return {code, size};
}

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
  for (std::string_view rest = text_of(bytes); !rest.empty();) {
    const size_t size = first_character(rest).size;
    if (size == 0) return false;
    rest.remove_prefix(size);
  }
  return true;
}

size_t printable_size(std::string_view text) {
  // Unicode's controls, spaces and default ignorable characters, which include the direction marks.
  static constexpr auto kHidden = std::to_array<std::pair<uint16_t, uint16_t>>({{0x0000, 0x001F},
                                                                                {0x007F, 0x00A0},
                                                                                {0x00AD, 0x00AD},
                                                                                {0x034F, 0x034F},
                                                                                {0x061C, 0x061C},
                                                                                {0x115F, 0x1160},
                                                                                {0x1680, 0x1680},
                                                                                {0x17B4, 0x17B5},
                                                                                {0x180B, 0x180F},
                                                                                {0x2000, 0x200F},
                                                                                {0x2028, 0x202F},
                                                                                {0x205F, 0x206F},
                                                                                {0x3000, 0x3000},
                                                                                {0x3164, 0x3164},
                                                                                {0xFE00, 0xFE0F},
                                                                                {0xFEFF, 0xFEFF},
                                                                                {0xFFA0, 0xFFA0},
                                                                                {0xFFF0, 0xFFFB}});
  constexpr uint32_t kFirstTag = 0xE0000;  // only invisible and private characters follow
  const auto [code, size] = first_character(text);
  for (const auto& [first, last] : kHidden) {
    if (code >= first && code <= last) return 0;
  }
  return code < kFirstTag ? size : 0;
}

std::string printable(std::string_view text, size_t max) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const size_t size = printable_size(rest);
    at += std::max<size_t>(size, 1);
    if (at > max) {
      result.append("...");
      break;
    }
    if (size > 0) {
      result.append(rest.substr(0, size));
    } else {
      result.append("\\x").append(to_hex(bytes_of(rest).first(1)));
    }
  }
  return result;
}

}  // namespace relan
