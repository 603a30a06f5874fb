#pragma once

#include "core/bytes/text.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// Bind-mounts the LAN's versions over /etc/hosts and the other files that describe the network, in the
// caller's mount namespace. Returns the new /etc/hosts, open for writing. Call in the game's network
// namespace.
os::Fd mount_private_files();

// Rewrites nsswitch.conf so that host lookups use no daemon outside the LAN.
std::string with_local_host_lookups(std::string_view nsswitch);

}  // namespace relan::launcher
