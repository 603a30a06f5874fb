// Names for the log, of what a game asked for by number and relan refused.
#pragma once

#include <string>

#include "platform/os/win32.h"

namespace relan::windows::dll {

std::string describe_option(int level, int name);
std::string describe_ioctl(DWORD command);
std::string describe_extension(const GUID& id);

}  // namespace relan::windows::dll
