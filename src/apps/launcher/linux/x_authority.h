// Reads, rewrites and copies an X authority file, which holds the cookies that let a program open a display.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace relan::launcher {

// Returns a file in which the cookies of the host `from` are those of the host `to`. Most libraries also find
// them under any other host name, so a running program can open the display after a later rename. Returns
// nullopt if `file` has no cookie of `from`.
std::optional<std::string> rename_x_authority(std::string_view file, std::string_view from,
                                              std::string_view to);

// Returns a file that gives the cookies of one display to every host. `addresses` are those of the display's
// host, in the form of os::SocketAddress::bytes().
std::string cookies_for_any_host(std::string_view file, const std::vector<std::array<uint8_t, 16>>& addresses,
                                 uint16_t display);

// Returns the file that the environment names.
std::string read_x_authority();
// Writes a changed copy of that file to the user's private folder. Returns the copy's path, or an empty
// string on failure. One source and one `purpose` always get the same path, so copies do not pile up.
std::string store_x_authority(const std::string& cookies, const std::string& purpose);

}  // namespace relan::launcher
