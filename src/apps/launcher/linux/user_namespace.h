// Sets up the user namespace in which an unprivileged user can build a network.
#pragma once

#include <system_error>

#include "apps/launcher/common/error.h"

namespace relan::launcher {

// Maps our uid and gid into another process's user namespace. `proc_folder` is a descriptor of that process's
// /proc/PID. Throws std::system_error.
void map_ids(int proc_folder);

// Turns a failure to create or configure the namespaces into advice for the player.
CommandError explain_setup_failure(const std::system_error& failure);

}  // namespace relan::launcher
