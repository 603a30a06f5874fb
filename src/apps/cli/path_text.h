// A player's words for paths and kinds of NAT, which "relan status" and "relan doctor" share.
#pragma once

#include <string>

#include "core/paths/route.h"

namespace relan::cli {

// "direct", "direct (LAN)", "relay (UDP)" or "relay (TCP)".
std::string_view path_text(const paths::Route& route);
// One sentence of at most 79 characters, which names the NAT and says what follows from it.
std::string_view nat_text(paths::NatKind kind);
// Formats a share from 0 to 1 as "2.5%" or "25%".
std::string percent_text(double share);

}  // namespace relan::cli
