#pragma once

#include "core/winsock/network.h"

namespace relan::posix_winsock {

// The machine's IPv4 adapters that are up, without loopback, in the order of put_lan_first().
std::vector<winsock::Adapter> read_adapters(Ipv4 default_source);

// A game takes the first for the LAN. That is one that can broadcast, is no bridge to containers or virtual
// machines, and has a configured address; and among those, the one that the default route leaves from.
void put_lan_first(std::vector<winsock::Adapter>& adapters, Ipv4 default_source);

}  // namespace relan::posix_winsock
