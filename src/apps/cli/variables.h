// The RELAN_ environment variables, and the check that none of them is misspelled.
#pragma once

#include "apps/cli/arguments.h"

namespace relan::cli {

inline constexpr const char* kTokenVariable = "RELAN_TOKEN";
inline constexpr const char* kNoDirectVariable = "RELAN_NO_DIRECT";

// Returns nullopt if the variable is not set, or if Kubernetes made it for a service, as it makes
// RELAN_PORT=tcp://... for a service named relan.
std::optional<std::string> read_variable(const std::string& name);

// Returns the variables that the players' commands and librelan read. A game inherits librelan's.
Words player_variables();

// Throws UsageError if a variable starts with `prefix` and is not in `known`, or differs from one of `known`
// only in case. The message names the nearest known variable, and omits the value.
void refuse_unknown_variables(std::string_view prefix, const Words& known);
// Refuses only a RELAN_ variable that is a letter or two away from one of player_variables(). This check is
// for relan.exe, which has no serve and so cannot list the variables that it may inherit under Wine.
void refuse_misspelled_player_variables();

}  // namespace relan::cli
