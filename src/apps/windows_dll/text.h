// Converts between UTF-8 and the strings of the ANSI and Unicode forms of Windows calls.
#pragma once

#include <optional>

#include "apps/windows_dll/game_memory.h"

namespace relan::windows::dll {

// Checks a string argument that the game may leave out.
template <typename Char>
bool is_null_or_text(const Char* text) {
  return text == nullptr || can_read_text(text);
}

// A null pointer converts to the empty string.
inline std::string to_utf8(const wchar_t* text) { return text == nullptr ? "" : os::narrow(text); }
inline std::string to_utf8(const char* text) {
  return text == nullptr ? "" : os::narrow(os::widen(text, CP_ACP));
}

// Keeps the difference between a null pointer and the empty string.
template <typename Char>
std::optional<std::string> to_optional_utf8(const Char* text) {
  return text == nullptr ? std::nullopt : std::optional(to_utf8(text));
}

template <typename Char>
std::basic_string<Char> from_utf8(std::string_view text) {
  if constexpr (std::is_same_v<Char, wchar_t>) {
    return os::widen(text);
  } else {
    return os::narrow(os::widen(text), CP_ACP);
  }
}

// Writes the text and its terminator. If they do not fit, or `out` is bad, writes nothing and returns false.
template <typename Char>
bool write_text(std::string_view text, Char* out, size_t capacity) {
  const std::basic_string<Char> converted = from_utf8<Char>(text);
  if (converted.size() >= capacity || !can_write(out, (converted.size() + 1) * sizeof(Char))) return false;
  std::copy_n(converted.c_str(), converted.size() + 1, out);
  return true;
}

}  // namespace relan::windows::dll
