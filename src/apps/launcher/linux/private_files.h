#pragma once

#include <string>
#include <string_view>

#include "platform/os/fd.h"

namespace relan::launcher {

// Covers the files that describe the machine's network with the LAN's own, in the caller's mount
// namespace, and gives the new /etc/hosts, open for writing. Call it in the game's network namespace.
// Nothing is written to any disk.
os::Fd mount_private_files();

// nsswitch.conf, changed so that no daemon outside the LAN is asked for a host's address.
std::string with_local_host_lookups(std::string_view nsswitch);

}  // namespace relan::launcher
