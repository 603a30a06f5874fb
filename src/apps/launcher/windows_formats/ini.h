// Parses relan.ini, the settings file of the drop-in DLLs.
#pragma once

#include <variant>

#include "core/bytes/ini.h"
#include "platform/os/text_file.h"

namespace relan::windows {

// Returns the equivalent arguments of "relan join" in UTF-8, or a complete error message.
std::variant<std::vector<std::string>, std::string> ini_to_words(ByteView file,
                                                                 const os::FromAnsi& from_ansi);

}  // namespace relan::windows
