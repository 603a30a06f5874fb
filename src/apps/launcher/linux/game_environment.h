// Changes the environment variables with which a game would miss a part of the desktop in the room.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "apps/launcher/linux/desktop_services.h"

namespace relan::launcher {

// Changes the caller's environment, and returns desktop_variables() as they were before, for
// Desktop::prepare_for(). Call in the machine's own namespaces, while the process has one thread.
DesktopVariables adapt_environment_to_desktop();

}  // namespace relan::launcher
