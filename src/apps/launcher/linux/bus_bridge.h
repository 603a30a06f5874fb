#pragma once

#include <string>

#include "platform/os/fd.h"

namespace relan::launcher {

// Offers some services of the machine's system bus on the room's: those that games use, and that have nothing
// to do with the network. The arguments are D-Bus addresses. Closes `ready` once the services' names are on
// the room's bus. Blocks until that bus has ended, so it needs a process of its own. Returns at once if
// libdbus is not installed.
void run_bus_bridge(const std::string& room_bus, const std::string& machine_bus, os::Fd ready);

}  // namespace relan::launcher
