#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>

#include <optional>

#include "platform/os/fd.h"

namespace relan::launcher {

// Moves the controlling terminal, if any, between process groups. The caller must have SIGTTOU blocked.
class Terminal {
 public:
  // If so, another process of the job, such as a pager, may need the terminal.
  static bool is_output_piped() { return is_pipe(1) || is_pipe(2); }
  // Whether standard input is the controlling terminal, and standard error is a terminal too.
  static bool is_interactive() { return tcgetpgrp(STDIN_FILENO) >= 0 && isatty(STDERR_FILENO) == 1; }

  [[nodiscard]] bool belongs_to(pid_t group) const { return tty_ && tcgetpgrp(tty_.get()) == group; }
  [[nodiscard]] bool has_hung_up() const { return tty_ && tcgetpgrp(tty_.get()) < 0; }

  // If `from` is the foreground group, makes `to` the foreground group. Returns whether that happened.
  bool hand_over(pid_t from, pid_t to) const {
    return from != to && belongs_to(from) && tcsetpgrp(tty_.get(), to) == 0;
  }

  [[nodiscard]] std::optional<termios> modes() const {
    termios found{};
    return tcgetattr(tty_.get(), &found) == 0 ? std::optional(found) : std::nullopt;
  }

  // Sets `modes`, changed as needed for reading and echoing whole lines.
  void set_line_modes(termios modes) const {
    modes.c_iflag |= ICRNL;
    modes.c_oflag |= OPOST | ONLCR;
    modes.c_lflag |= ICANON | ECHO | ISIG;
    tcsetattr(tty_.get(), TCSANOW, &modes);
  }

 private:
  static bool is_pipe(int fd) {
    struct stat status{};
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
  }

  os::Fd tty_{open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
};

}  // namespace relan::launcher
