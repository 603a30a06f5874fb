// The room's side of "relan invite" and "relan remove". Each function is a LaunchOptions::handle_command.
#pragma once

#include "apps/launcher/common/options.h"

namespace relan::cli {

class KeyedRoom;

// The first word of a command. The names of the players to remove follow kReplaceInvite.
inline constexpr const char* kShowInvite = "invite";
inline constexpr const char* kReplaceInvite = "replace";

std::string answer_in_keyed_room(const launcher::RoomCommand& command, KeyedRoom& room);
std::string answer_in_plain_room(const launcher::RoomCommand& command);

}  // namespace relan::cli
