// The entry points of the window's commands, like those of apps/cli/commands.h.
#pragma once

#include "apps/cli/arguments.h"

namespace relan::ui {

int ui_command(const cli::Words& words);

// The window starts this command for the process that is in the room. No player types it.
inline constexpr const char* kRoomCommand = "window-room";
int room_command(const cli::Words& words);

}  // namespace relan::ui
