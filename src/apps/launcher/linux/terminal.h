#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "platform/os/fd.h"

namespace relan::launcher {

// The controlling terminal, if there is one. The caller must have SIGTTOU blocked.
class Terminal {
 public:
  // Whether a shell would have made the game the leader of a job, with nothing else in it that needs the
  // terminal. A pipe may lead to a pager.
  static bool job_is_ours_alone() { return getpgrp() == getpid() && !is_pipe(1) && !is_pipe(2); }

  [[nodiscard]] bool belongs_to(pid_t group) const { return tty_ && tcgetpgrp(tty_.get()) == group; }
  [[nodiscard]] bool has_hung_up() const { return tty_ && tcgetpgrp(tty_.get()) < 0; }

  // Gives whether `from` had it and `to` now has.
  bool pass(pid_t from, pid_t to) const {
    return from != to && belongs_to(from) && tcsetpgrp(tty_.get(), to) == 0;
  }

 private:
  static bool is_pipe(int fd) {
    struct stat status{};
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
  }

  os::Fd tty_{open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
};

}  // namespace relan::launcher
