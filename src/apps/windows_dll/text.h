// Text for the two forms of a call, ANSI and Unicode.
#pragma once

#include "platform/os/win32.h"

namespace relan::windows::dll {

// Null is empty.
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

// With its terminator, or not at all.
template <typename Char>
bool write_text(std::string_view text, Char* place, size_t capacity) {
  const std::basic_string<Char> own = from_utf8<Char>(text);
  if (place == nullptr || own.size() >= capacity) return false;
  std::copy_n(own.c_str(), own.size() + 1, place);
  return true;
}

}  // namespace relan::windows::dll
