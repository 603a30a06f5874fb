// Lists the machine's network adapters for the WinSock emulation.
#pragma once

#include "core/winsock/backend.h"

namespace relan::os_winsock {

// Returns the IPv4 adapters that are up, except loopback. Games assume that the first is the LAN. The sort
// keys are therefore, in order: can broadcast, is physical, is not link-local, and has the address
// `default_source` (the source address of the default route).
std::vector<winsock::AdapterInfo> read_adapters(Ipv4 default_source);

}  // namespace relan::os_winsock
