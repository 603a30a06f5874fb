// Lists the machine's network adapters for the WinSock emulation.
#pragma once

#include "core/winsock/backend.h"

namespace relan::posix_winsock {

// Returns the IPv4 adapters that are up, except loopback. Games take the first for the LAN, so the order
// prefers an adapter that can broadcast, then a physical one, then one whose address is not link-local, then
// the one with `default_source`, the source address of the default route.
std::vector<winsock::AdapterInfo> read_adapters(Ipv4 default_source);

}  // namespace relan::posix_winsock
