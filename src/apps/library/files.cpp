#include "apps/library/files.h"

#include <algorithm>
#include <fstream>

namespace relan::library {
namespace {

// Returns zero unless `text` starts with a valid UTF-8 character.
size_t character_size(std::string_view text) {
  if (static_cast<uint8_t>(text.front()) < 0x80) return 1;
  for (size_t size = 2; size <= 4; ++size) {
    if (is_utf8(bytes_of(text.substr(0, size)))) return size;
  }
  return 0;
}

}  // namespace

bool is_file(const Path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error);
}

bool is_folder(const Path& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

std::optional<std::string> read_part(const Path& file, uint64_t offset, size_t size) {
  std::error_code error;
  const uint64_t total = std::filesystem::file_size(file, error);
  if (error || !is_file(file) || offset > total) return std::nullopt;
  std::ifstream stream(file, std::ios::binary);
  std::string bytes(static_cast<size_t>(std::min<uint64_t>(size, total - offset)), 0);
  stream.seekg(static_cast<std::streamoff>(offset));
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) return std::nullopt;
  return bytes;
}

std::optional<std::string> read_file(const Path& file, size_t limit) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) > limit || error) return std::nullopt;
  return read_part(file, 0, limit);
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end;
       !error && entry != end && paths.size() < kMaxFolderEntries; entry.increment(error))
    paths.push_back(entry->path());
  std::ranges::sort(paths, {}, &Path::native);
  return paths;
}

Path real_path(const Path& path) {
  std::error_code error;
  const Path real = std::filesystem::weakly_canonical(path, error);
  return (error ? path : real).lexically_normal();
}

Path follow_windows_path(Path folder, std::string_view relative) {
  std::string slashed(relative);
  std::ranges::replace(slashed, '\\', '/');
  for (std::string_view rest = slashed; !rest.empty();) {
    const std::string_view name = take_until(rest, '/');
    if (name.empty() || name == ".") continue;
    Path next = folder / path_of(name);
    if (!is_file(next) && !is_folder(next)) {
      const std::vector<Path> entries = list_folder(folder);
      const auto found = std::ranges::find(entries, to_lower(name), lower_name);
      if (found != entries.end()) next = *found;
    }
    folder = std::move(next);
  }
  return folder;
}

std::string lower_name(const Path& path) { return to_lower(text_of_path(path.filename())); }
std::string lower_extension(const Path& path) { return to_lower(text_of_path(path.extension())); }

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const size_t size = character_size(text);
    if (size == 0) append_utf8(valid, static_cast<uint8_t>(text.front()));
    valid += text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return valid;
}

std::string clean_title(std::string_view text) {
  const std::string valid = valid_utf8(trim(text).substr(0, 2 * kMaxTitleSize));
  std::string title;
  for (std::string_view rest = valid; !rest.empty();) {
    const size_t size = character_size(rest);
    if (title.size() + size > kMaxTitleSize) break;
    title += printable_size(rest) == 0 ? " " : rest.substr(0, size);
    rest.remove_prefix(size);
  }
  return std::string(trim(title));
}

}  // namespace relan::library
