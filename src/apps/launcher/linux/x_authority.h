// Rewrites an X authority file, which holds the cookies that let a program open a display.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace relan::launcher {

// Returns a file in which the cookies of the host `from` are those of the host `to`. Most libraries also find
// them under any other host name, so a running program can open the display after a later rename. Returns
// nullopt if `file` has no cookie of `from`.
std::optional<std::string> rename_x_authority(std::string_view file, std::string_view from,
                                              std::string_view to);

}  // namespace relan::launcher
