// Handles the dashes that a chat program has changed in an invite or in a game's arguments. Those of relan's
// own options are restored before a command runs (core/bytes/dashes.h).
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/link/invite.h"

namespace relan::cli {

// Like link::parse_invite(), but restores changed dashes where the right spelling is certain. Otherwise the
// error names the dash.
std::variant<link::Invite, std::string> parse_pasted_invite(const std::string& text);

// Returns the reason for refusing `text`: its long dash if it has one, or else `reason`.
std::string blame_long_dash(const std::string& text, const std::string& reason);

// Prints a warning if an option in a game's command has a changed dash.
void warn_of_changed_dashes(const std::vector<std::string>& command);

}  // namespace relan::cli
