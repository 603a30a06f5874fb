// Describes the window's state to the page. page/state.js has the types.
#pragma once

#include "apps/ui/running_game.h"

namespace relan::ui {

boost::json::array library_view(const Catalog& catalog);
// `report` is a RoomProcess's. Each game that a member runs is matched with our own library.
boost::json::object room_view(const boost::json::object& report, const Catalog& catalog);
boost::json::object running_view(const RunningGame& game);

inline constexpr size_t kMaxListedFiles = 2000;
// Lists the folders in `folder`, and the files that may be games. An empty `folder` is the player's home.
// Throws std::runtime_error.
boost::json::object folder_view(const std::string& folder);

}  // namespace relan::ui
