#pragma once

#include <filesystem>
#include <functional>

#include "games/babo/rules/map.h"

namespace relan::babo {

// The .bvm files of a folder, or of its main/maps, by name. `refuse` is told of each that is damaged, and
// why. It throws std::runtime_error if none is left.
Shelf load_shelf(const std::filesystem::path& folder, const std::function<void(const std::string&)>& refuse);

// Those that relan ships.
Shelf own_shelf();

}  // namespace relan::babo
