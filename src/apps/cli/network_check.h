#pragma once

namespace relan::cli {

// The part of "relan doctor" that tests the router, the DHT and the NAT, as "relan host" would use them, and
// prints the findings. None is a failure, because a player can join without any of the three.
void check_network();

}  // namespace relan::cli
