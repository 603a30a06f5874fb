// Converts the contents of a text file to UTF-8, from the encodings that editors save.
#pragma once

#include <functional>
#include <locale>
#include <string>

#include "core/bytes/text.h"

namespace relan::os {

// Converts text in the system's legacy (ANSI) code page to UTF-8.
using FromAnsi = std::function<std::string(std::string_view)>;

// Drops unpaired surrogates and an odd last byte. Uses the standard facet because glibc's iconv() needs a
// gconv module for UTF-16, and the container image has none.
inline std::string utf16_to_utf8(ByteView bytes, bool big_endian) {
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2)
    units +=
        static_cast<char16_t>(big_endian ? bytes[at] << 8 | bytes[at + 1] : bytes[at + 1] << 8 | bytes[at]);

  const auto& facet = std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::u8string text(3 * units.size(), 0);
  char8_t* written = text.data();
  const char16_t* const end = units.data() + units.size();
  for (const char16_t* next = units.data(); next != end;) {
    std::mbstate_t state{};
    facet.out(state, next, end, next, written, text.data() + text.size(), written);
    if (next != end) ++next;  // stopped at an unpaired surrogate
  }
  return {text.data(), written};
}

// UTF-16 is recognised by its byte order mark, or by the zero byte of an ASCII first character. Other text
// that is not valid UTF-8 goes through `from_ansi`, or is returned unchanged if there is no `from_ansi`.
inline std::string decode_text(ByteView file, const FromAnsi& from_ansi = {}) {
  const std::string_view raw = text_of(file);
  if (raw.starts_with("\xFF\xFE") || raw.find('\0') == 1) return utf16_to_utf8(file, /*big_endian=*/false);
  if (raw.starts_with("\xFE\xFF") || raw.starts_with('\0')) return utf16_to_utf8(file, /*big_endian=*/true);
  return from_ansi && !is_utf8(file) ? from_ansi(raw) : std::string(raw);
}

// As decode_text(), and drops a byte order mark. Leaves other bytes, since they may be a path's.
inline std::string plain_text(std::string_view file) {
  const std::string text = decode_text(bytes_of(file));
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace relan::os
