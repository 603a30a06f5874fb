// relan.ini, the settings of the drop-in DLLs.
#pragma once

#include <functional>
#include <string>
#include <variant>

#include "wire/bytes.h"

namespace relan::windows {

inline constexpr size_t kMaxIniSize = 64 * kKiB;

// Gives the words of "relan join" that mean the same, in UTF-8, or a whole message about what is wrong.
// `from_ansi` is for a file that is neither UTF-8 nor UTF-16.
std::variant<std::vector<std::string>, std::string> ini_to_words(
    ByteView file, const std::function<std::string(std::string_view)>& from_ansi);

}  // namespace relan::windows
