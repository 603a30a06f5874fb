// The game's 8-bit text.
#pragma once

#include <algorithm>
#include <charconv>

#include "core/bytes/text.h"

namespace relan::babo {

// Removes it from `text`, with the spaces around it.
inline std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const std::string_view word = take_until(text, ' ');
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return word;
}

// Nothing unless the next word is all one number.
template <typename Number>
std::optional<Number> take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  Number number{};
  const char* const end = std::to_address(word.end());
  const auto result = std::from_chars(std::to_address(word.begin()), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

inline std::string without_colours(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char letter) { return static_cast<uint8_t>(letter) < 0x10 && letter != '\n'; });
  return plain;
}

// One that is safe in a path.
inline bool is_plain_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_';
  });
}

inline bool is_same_name(std::string_view one, std::string_view other) {
  return equals_ignoring_case(without_colours(one), without_colours(other));
}

// Clients use what they are sent as a format for printf().
inline std::string harmless(std::string_view text) {
  std::string safe(text);
  std::ranges::replace(safe, '%', ' ');
  return safe;
}

}  // namespace relan::babo
