// The launcher's messages to the player.
#pragma once

#include <functional>

#include "apps/messages/lan_messages.h"
#include "core/diagnostics/hint.h"

namespace relan::launcher {

// The advice for trusting a self-signed certificate, which link::explain() inserts into its message.
inline constexpr std::string_view kTrustByFlag = "give --ca FILE";

inline constexpr std::string_view kShellIsOnLan =
    "this shell is on the room's LAN. Start your game from here, and use the game's own LAN menu.";

// Writes "relan: LINE" to standard error. Returns false instead of blocking, which would stall the LAN.
bool print_notice(std::string_view line);
// Makes print_notice() call `sink` instead, on any thread. Call before any thread has started.
void redirect_notices(std::function<bool(std::string_view)> sink);
// The part of print_notice() that depends on the system.
bool write_to_standard_error(const std::string& text);

std::string describe(const diagnostics::Hint& hint);

// Returns the hint for a game that has tried a TCP port of its own loopback, where the machine has a server.
std::string describe_unreachable_port(uint16_t port);

// Says why joining `url` failed, and what to do. The text omits the room's name, which is a secret.
inline std::string explain_to_player(const link::Failure& failure, const link::Url& url) {
  return link::explain(failure, url, kTrustByFlag);
}

}  // namespace relan::launcher
