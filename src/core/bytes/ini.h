// Parses files of "key = value" lines, tolerating the quirks of editors and of pasted text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan {

inline constexpr size_t kMaxIniSize = 64 * kKiB;

// Gives UTF-8, for a file that is neither that nor UTF-16.
using FromAnsi = std::function<std::string(std::string_view)>;

struct IniLine {
  size_t number = 0;  // from 1
  std::string text;
  std::string key;                   // in lower case
  std::optional<std::string> value;  // nullopt if the line has no '='
};

// Skips empty lines, comments and [sections].
std::vector<IniLine> ini_lines(ByteView file, const FromAnsi& from_ansi);
// Strips a value's quotes or trailing comment.
std::string_view ini_value(std::string_view text);

}  // namespace relan
