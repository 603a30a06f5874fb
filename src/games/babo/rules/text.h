// Helpers for the game's 8-bit text: console arguments, colour codes and names.
#pragma once

#include <algorithm>
#include <charconv>

#include "core/bytes/text.h"

namespace relan::babo {

// Removes the first word and its surrounding spaces from `text`, and returns the word.
inline std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const std::string_view word = take_until(text, ' ');
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return word;
}

// Removes the first word. Returns nullopt unless the whole word is a number.
template <typename Number>
std::optional<Number> take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  Number number{};
  const char* const end = std::to_address(word.end());
  const auto result = std::from_chars(std::to_address(word.begin()), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

inline std::string strip_colours(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char letter) { return static_cast<uint8_t>(letter) < 0x10 && letter != '\n'; });
  return plain;
}

// Returns whether `name` is safe to use as a path component.
inline bool is_plain_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_';
  });
}

inline bool is_same_name(std::string_view first, std::string_view second) {
  return equals_ignoring_case(strip_colours(first), strip_colours(second));
}

// Replaces each '%' with a space, because clients pass received text to printf() as the format.
inline std::string printf_safe(std::string_view text) {
  std::string safe(text);
  std::ranges::replace(safe, '%', ' ');
  return safe;
}

}  // namespace relan::babo
