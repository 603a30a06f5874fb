// What the player is told.
#pragma once

#include "core/lan/events.h"
#include "core/link/link.h"

namespace relan::launcher {

// Writes "relan: LINE" to standard error, unless that would block, which would stall the LAN. Gives
// whether it did.
bool tell(std::string_view line);

std::string describe(const lan::MemberChanged& change);

inline std::string_view describe_link(bool away) {
  return away ? "the link to the relay is down; reconnecting" : "the link to the relay is back";
}

inline constexpr std::string_view kOutlived = "the LAN stays up for the programs that the game started";

// Why `url` gave us no seat, and what to do about it. It never shows the room's name, which is a secret.
std::string explain_to_player(const link::Failure& failure, const link::Url& url);

}  // namespace relan::launcher
