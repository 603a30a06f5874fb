// Whole small files, such as those of /proc and /etc.
#pragma once

#include <fcntl.h>

#include <array>
#include <string>
#include <string_view>

#include "core/bytes/bytes.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// Empty if it cannot be read. Only the first `limit` bytes or so are read.
inline std::string read_file(const std::string& path, size_t limit = 1 * kMiB) {
  const os::Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4 * kKiB> buffer{};
  while (file && text.size() < limit) {
    const ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    text.append(buffer.data(), static_cast<size_t>(size));
  }
  return text;
}

// Writes to a file that exists, in one call, as /proc wants it. Gives -1 with errno set on failure.
inline ssize_t write_setting(const char* path, std::string_view text, int directory = AT_FDCWD) {
  const os::Fd file(openat(directory, path, O_WRONLY | O_CLOEXEC));
  return file ? write(file.get(), text.data(), text.size()) : -1;
}

}  // namespace relan::launcher
