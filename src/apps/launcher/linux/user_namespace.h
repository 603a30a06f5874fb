// The user namespace that lets an ordinary user build a network.
#pragma once

#include <system_error>

#include "apps/launcher/common/error.h"

namespace relan::launcher {

// Gives the process whose /proc folder this is the ids that we have. Throws std::system_error.
void map_ids(int proc_folder);

// Says what to do about a failure while the namespaces were being made or filled.
Error explain_setup_failure(const std::system_error& failure);

}  // namespace relan::launcher
