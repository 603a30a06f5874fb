// Parses relan.ini, the settings of the drop-in DLLs (stand-ins for system DLLs, copied beside a game).
#pragma once

#include <variant>

#include "core/bytes/ini.h"
#include "platform/os/text_file.h"

namespace relan::windows {

// Returns the equivalent arguments of "relan join" in UTF-8, or a complete error message.
std::variant<std::vector<std::string>, std::string> ini_to_words(ByteView file,
                                                                 const os::FromAnsi& from_ansi);

}  // namespace relan::windows
