// Converts between UTF-8 and the strings of the ANSI and Unicode forms of Windows calls.
#pragma once

#include "platform/os/win32.h"

namespace relan::windows::dll {

// A null pointer converts to the empty string.
inline std::string to_utf8(const wchar_t* text) { return text == nullptr ? "" : os::narrow(text); }
inline std::string to_utf8(const char* text) {
  return text == nullptr ? "" : os::narrow(os::widen(text, CP_ACP));
}

template <typename Char>
std::basic_string<Char> from_utf8(std::string_view text) {
  if constexpr (std::is_same_v<Char, wchar_t>) {
    return os::widen(text);
  } else {
    return os::narrow(os::widen(text), CP_ACP);
  }
}

// Writes the text and its terminator. If they do not fit, writes nothing and returns false.
template <typename Char>
bool write_text(std::string_view text, Char* out, size_t capacity) {
  const std::basic_string<Char> converted = from_utf8<Char>(text);
  if (out == nullptr || converted.size() >= capacity) return false;
  std::copy_n(converted.c_str(), converted.size() + 1, out);
  return true;
}

}  // namespace relan::windows::dll
