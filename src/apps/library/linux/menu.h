// Finds games among the desktop's menu entries.
#pragma once

#include "apps/library/files.h"
#include "apps/library/search.h"

namespace relan::library {

void add_menu_games(Findings& findings);

// describe_program() for a .desktop file.
Game describe_desktop_file(const Path& file);

}  // namespace relan::library
