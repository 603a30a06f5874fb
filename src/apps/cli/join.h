// Chooses the room that a player's words name.
#pragma once

#include "apps/cli/keyed_room.h"
#include "apps/cli/player.h"

namespace relan::cli {

// Takes an invite, or the name of a saved room. The result's invite may be plain. Throws UsageError.
KeyedRoom::Options room_to_join(PlayerOptions& player);
// Gives the player their saved name, unless they have chosen another.
KeyedRoom::Options return_to(RoomStore::Entry saved, PlayerOptions& player);

}  // namespace relan::cli
