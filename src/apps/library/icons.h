// Recognises pictures, and builds them from formats that browsers do not show.
#pragma once

#include <functional>

#include "apps/library/files.h"
#include "apps/library/search.h"

namespace relan::library {

inline constexpr size_t kMaxIconSize = 2 * kMiB;

// Accepts PNG, JPEG, ICO and SVG by their contents, and converts XPM.
std::optional<Icon> icon_of_bytes(std::string bytes);
std::optional<Icon> read_icon(const Path& file);

// Returns up to `size` bytes of a file.
using ReadAt = std::function<std::string(uint64_t offset, size_t size)>;

// Returns the best picture of a PE file's first icon group as an ICO file, or an empty string.
std::string ico_of_exe(const ReadAt& read);

// Returns an ICO file, or an empty string for a bad picture or one above 256 pixels a side.
std::string ico_of_xpm(std::string_view text);

// Returns an ICO file of one picture, which is a PNG file or a bitmap with its mask. A side of 256 is 0.
std::string ico_of_picture(uint8_t width, uint8_t height, uint16_t bits_per_pixel, ByteView picture);

}  // namespace relan::library
