// Loads Babo Violent's maps.
#pragma once

#include <filesystem>
#include <functional>

#include "games/babo/rules/map.h"

namespace relan::babo {

// Loads the .bvm files of `folder`/main/maps if it exists, or else of `folder`, sorted by name. Calls `warn`
// with the reason for each file that is skipped. Throws std::runtime_error if no map is usable.
MapList load_maps(const std::filesystem::path& folder, const std::function<void(const std::string&)>& warn);

// Returns the maps that are embedded in relan.
MapList builtin_maps();

}  // namespace relan::babo
