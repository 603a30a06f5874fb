// relan.ini, the settings of the drop-in DLLs.
#pragma once

#include <variant>

#include "core/bytes/ini.h"

namespace relan::windows {

// Gives the words of "relan join" that mean the same, in UTF-8, or a whole message about what is wrong.
std::variant<std::vector<std::string>, std::string> ini_to_words(ByteView file, const FromAnsi& from_ansi);

}  // namespace relan::windows
