// Parses files of "key = value" lines, tolerating the quirks of editors and of pasted text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan {

inline constexpr size_t kMaxIniSize = 64 * kKiB;

struct IniLine {
  size_t number = 0;                 // from 1
  std::string text;                  // the whole line, trimmed
  std::string key;                   // in lower case
  std::optional<std::string> value;  // nullopt if the line has no '='
};

// Skips empty lines, comments and [sections]. Convert a file to UTF-8 first, with os::decode_text().
std::vector<IniLine> ini_lines(std::string utf8);
// Strips a value's quotes or trailing comment.
std::string_view ini_value(std::string_view text);

}  // namespace relan
