#pragma once

#include <sys/types.h>

#include <vector>

#include "platform/os/fd.h"

namespace relan::launcher {

// The namespaces of a room's games, as open descriptors. A game that "relan run" starts is no descendant of
// the room's relan, so its processes are recognised by their user namespace, which no process can leave.
class RoomNamespaces {
 public:
  static constexpr size_t kCount = 4;

  // Call in the supervisor, once it has made the namespaces. `network` is the games' network namespace.
  static RoomNamespaces of_supervisor(int network);
  // Takes the kCount descriptors that copy_fds() returned in another process.
  explicit RoomNamespaces(std::vector<os::Fd> fds);
  [[nodiscard]] std::vector<os::Fd> copy_fds() const;

  [[nodiscard]] bool caller_is_on_lan() const;
  // Moves the caller, which must have one thread, into the namespaces. The caller keeps its working
  // directory. Throws std::system_error.
  void enter() const;

  // Whether `process` is running in the user namespace, or in one that is nested in it.
  [[nodiscard]] bool contains(pid_t process) const;
  // Returns all such processes except the caller.
  [[nodiscard]] std::vector<pid_t> processes() const;
  // Kills processes() until none is left.
  void kill_processes() const;

 private:
  std::vector<os::Fd> fds_;  // user, mount, UTS and network
};

// Whether `process` is in the caller's own user namespace. For relan, that excludes the games of every room.
bool shares_user_namespace(pid_t process);

}  // namespace relan::launcher
