// A running game, as the API shows it. Call these on the game's thread.
#pragma once

#include "apps/relay/admin/json.h"
#include "games/babo/server/game.h"

namespace relan::admin {

// Its `settings`, `status` and `players`.
json::object view_of(server::BaboGame& game);
json::array variables_of(const server::BaboGame& game);
json::array log_of(const server::BaboGame& game, uint64_t since);
// A player's text, without its colours.
std::string shown(std::string_view text);

}  // namespace relan::admin
