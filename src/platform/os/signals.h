#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <optional>
#include <span>

#include "platform/os/fd.h"

namespace relan::os {

// Blocks the given signals permanently and delivers them through a signalfd. Construct this before starting
// any thread, because a thread that does not block a signal would receive it.
class SignalReader {
 public:
  explicit SignalReader(std::span<const int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    fd_.reset(check(signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), "watch for signals"));
  }

  [[nodiscard]] int fd() const { return fd_.get(); }

  [[nodiscard]] std::optional<signalfd_siginfo> next() const {
    signalfd_siginfo info{};
    if (read(fd_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
    return info;
  }

 private:
  Fd fd_;
};

}  // namespace relan::os
