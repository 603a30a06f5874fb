#include "apps/launcher/linux/room_namespaces.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <thread>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"
#include "core/bytes/bytes.h"

namespace relan::launcher {
namespace {

// The user namespace comes first, because entering it gives the right to enter the others.
constexpr std::array<const char*, RoomNamespaces::kCount> kNamespaceNames{"user", "mnt", "uts", "net"};

os::Fd open_namespace(const std::string& process, const char* name) {
  return os::Fd(open(("/proc/" + process + "/ns/" + name).c_str(), O_RDONLY | O_CLOEXEC));
}

os::Fd open_working_directory() { return os::Fd(open(".", O_PATH | O_CLOEXEC)); }

bool is_same_file(const os::Fd& one, const os::Fd& other) {
  struct stat first{};
  struct stat second{};
  return fstat(one.get(), &first) == 0 && fstat(other.get(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

RoomNamespaces RoomNamespaces::of_supervisor(int network) {
  std::vector<os::Fd> fds;
  for (const char* name : kNamespaceNames) {
    // The supervisor's own network namespace is the proxy namespace.
    fds.push_back(name == kNamespaceNames.back() ? copy_descriptor(network) : open_namespace("self", name));
    os::check(fds.back().get(), "open a namespace");
  }
  return RoomNamespaces(std::move(fds));
}

RoomNamespaces::RoomNamespaces(std::vector<os::Fd> fds) : fds_(std::move(fds)) {
  require(fds_.size() == kCount);
}

std::vector<os::Fd> RoomNamespaces::copy_fds() const {
  std::vector<os::Fd> copies;
  copies.reserve(fds_.size());
  for (const os::Fd& fd : fds_) copies.push_back(copy_descriptor(fd.get()));
  return copies;
}

bool RoomNamespaces::caller_is_on_lan() const {
  return is_same_file(fds_.back(), open_namespace("self", kNamespaceNames.back()));
}

void RoomNamespaces::enter() const {
  if (caller_is_on_lan()) return;
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::current_path(ignored);
  const os::Fd folder = open_working_directory();
  for (size_t i = 0; i < kCount; ++i) {
    if (!is_same_file(fds_[i], open_namespace("self", kNamespaceNames.at(i))))
      os::check(setns(fds_[i].get(), 0), "enter the room's namespaces");
  }
  // Entering a mount namespace changes to its root. The descriptor leads to the machine's mounts, not the
  // room's, so it serves only if the path does not lead back to the same folder.
  if (chdir(path.c_str()) == 0 && (!folder || is_same_file(folder, open_working_directory()))) return;
  if (folder) os::check(fchdir(folder.get()), "keep the working directory");
}

bool RoomNamespaces::contains(pid_t process) const {
  // The kernel nests at most 32 user namespaces, and refuses to return one above the caller's.
  for (os::Fd own = open_namespace(std::to_string(process), kNamespaceNames.front()); own;
       own = os::Fd(ioctl(own.get(), NS_GET_PARENT))) {
    if (is_same_file(own, fds_.front())) return is_running(process);
  }
  return false;
}

std::vector<pid_t> RoomNamespaces::processes() const {
  std::vector<pid_t> found = all_processes();
  std::erase_if(found, [this](pid_t process) { return process == getpid() || !contains(process); });
  return found;
}

void RoomNamespaces::kill_processes() const {
  // The wait is bounded: a process in uninterruptible sleep dies as soon as it wakes.
  for (int round = 0; round < 500; ++round) {
    const std::vector<pid_t> left = processes();
    if (left.empty() && round > 0) return;  // one scan can miss a process that forks and exits meanwhile
    for (const pid_t process : left) kill(process, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

bool shares_user_namespace(pid_t process) {
  return is_same_file(open_namespace(std::to_string(process), "user"), open_namespace("self", "user"));
}

}  // namespace relan::launcher
