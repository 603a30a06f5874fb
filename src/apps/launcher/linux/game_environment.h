// Changes the environment variables with which a game would miss a part of the desktop in the room.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "apps/launcher/linux/desktop_services.h"
#include "core/bytes/bytes.h"

namespace relan::launcher {

// Changes the caller's environment, and returns desktop_variables() as they were before, for
// Desktop::prepare_for(). Call in the machine's own namespaces, while the process has one thread.
DesktopVariables adapt_environment_to_desktop();

// Returns an X authority file that gives the cookies of one display to every host. `file` is such a file too,
// and `addresses` are those of the display's host, in the form of os::SocketAddress::bytes().
std::string cookies_for_any_host(std::string_view file, const std::vector<std::array<uint8_t, 16>>& addresses,
                                 uint16_t display);

}  // namespace relan::launcher
