// Reads and writes small files in one piece, such as those in /proc and /etc.
#pragma once

#include <fcntl.h>

#include <array>

#include "core/bytes/text.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// Returns an empty string on failure. A longer file is cut off at `limit` bytes, or up to 4 KiB later.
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

// Throws std::system_error.
inline os::Fd copy_descriptor(int fd) {
  return os::Fd(os::check(fcntl(fd, F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
}

// Writes an existing file with a single write(), as /proc requires. Returns -1 and sets errno on failure.
inline ssize_t write_setting(const char* path, std::string_view text, int directory = AT_FDCWD) {
  const os::Fd file(openat(directory, path, O_WRONLY | O_CLOEXEC));
  return file ? write(file.get(), text.data(), text.size()) : -1;
}

}  // namespace relan::launcher
