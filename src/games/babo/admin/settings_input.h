// Reads the settings of a game that an operator gives to the API or to --first-game. Unknown members,
// unknown variables and values that contradict each other throw ApiError with HTTP status 400.
#pragma once

#include "games/babo/admin/game_settings.h"

namespace relan::babo {

GameSettings read_new_settings(const json::object& input);
// `input` replaces `old`, except for the console's bans and for a password that `input` leaves empty.
GameSettings read_replacement(const json::object& input, const GameSettings& old);
// `input` changes only the members and the variables that it has. A null variable returns to its default.
GameSettings read_edit(const json::object& input, const GameSettings& old);

}  // namespace relan::babo
