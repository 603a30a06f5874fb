#pragma once

#include <cstdint>
#include <set>

namespace relan::launcher {

// Returns the local ports of the UDP sockets in a network namespace, given by its descriptor. The set is
// empty if no process runs there.
std::set<uint16_t> bound_udp_ports(int network_namespace);

}  // namespace relan::launcher
