// Reads other programs' files, within limits. A missing or unreadable file is no error.
#pragma once

#include <optional>

#include "apps/library/game.h"
#include "platform/os/text_file.h"

namespace relan::library {

using Path = std::filesystem::path;

inline constexpr size_t kMaxFolderEntries = 20000;
inline constexpr size_t kMaxTitleSize = 200;

// Both follow links.
bool is_file(const Path& path);
bool is_folder(const Path& path);

// Returns up to `size` bytes. Opens only regular files, because opening a FIFO blocks.
std::optional<std::string> read_part(const Path& file, uint64_t offset, size_t size);

// Returns nullopt for a file above `limit`.
std::optional<std::string> read_file(const Path& file, size_t limit);

// Returns up to kMaxFolderEntries paths, sorted.
std::vector<Path> list_folder(const Path& folder);

// Resolves links and "..", as far as the path exists.
Path real_path(const Path& path);

// Follows a relative path as Windows would: with either kind of slash, and ignoring case.
Path follow_windows_path(Path folder, std::string_view relative);

std::string lower_name(const Path& path);
std::string lower_extension(const Path& path);  // with its dot

// Takes each byte that is not part of a UTF-8 character for Latin-1.
std::string valid_utf8(std::string_view text);

// Returns one trimmed line of valid UTF-8, of at most kMaxTitleSize bytes.
std::string clean_title(std::string_view text);

}  // namespace relan::library
