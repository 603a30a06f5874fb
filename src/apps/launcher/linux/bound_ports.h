#pragma once

#include "core/diagnostics/advisor.h"

namespace relan::launcher {

// Examines the sockets of a network namespace, given by its descriptor. Finds none if no process runs there.
diagnostics::Advisor::BoundPorts bound_ports(int network_namespace);

}  // namespace relan::launcher
