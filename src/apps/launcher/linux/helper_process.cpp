#include "apps/launcher/linux/helper_process.h"

#include <fcntl.h>
#include <sys/mount.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <filesystem>

#include "core/bytes/text.h"
#include "platform/os/fd.h"

namespace relan::launcher {

pid_t fork_helper(const std::function<void()>& body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = fork();
  if (child == 0) {
    try {
      body();
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return os::check(child, "start a process");
}

void close_descriptors_except(const std::vector<int>& kept) {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    open.push_back(static_cast<int>(parse_decimal(entry.path().filename().string(), INT_MAX).value_or(0)));
  for (const int fd : open) {
    if (fd > STDERR_FILENO && std::ranges::count(kept, fd) == 0) close(fd);
  }
}

bool cover_folder(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return false;
  os::check(mount("relan", path.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755"),
            ("cover " + path).c_str());
  return true;
}

void create_file(const std::string& path, std::string_view text) {
  const os::Fd file(
      os::check(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), "make a private file"));
  os::check(write(file.get(), text.data(), text.size()), "write a private file");
}

}  // namespace relan::launcher
