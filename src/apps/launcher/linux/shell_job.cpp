#include "apps/launcher/linux/shell_job.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <tuple>

#include "apps/launcher/linux/processes.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {
namespace {

// SIGTTIN, SIGTTOU and SIGPIPE are not forwarded. They are blocked so that they cannot stop or kill relan.
constexpr std::array kSignals{SIGHUP,   SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                              SIGWINCH, SIGTSTP, SIGCONT, SIGTTIN, SIGTTOU, SIGPIPE};
constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
// The same signal to both processes within this time is one request, as from a service manager.
constexpr Duration kDuplicateWindow = std::chrono::seconds(1);

void raise_with_default_action(int signal) {
  const sighandler_t before = std::signal(signal, SIG_DFL);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  static_cast<void>(raise(signal));
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  pthread_sigmask(SIG_BLOCK, &one, nullptr);
  static_cast<void>(std::signal(signal, before));
}

bool is_continue_pending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGCONT) == 1;
}

void stop_this_process(int signal) {
  raise_with_default_action(signal);
  // The kernel discards SIGTSTP for an orphaned process group. The game must then not stay stopped either.
  if (signal == SIGTSTP && !is_continue_pending()) kill(getpid(), SIGCONT);
}

}  // namespace

JobIdentity JobIdentity::of_this_process() {
  JobIdentity identity{getpid(), getpgrp()};
  pthread_sigmask(SIG_BLOCK, nullptr, &identity.mask);
  return identity;
}

ShellJob::ShellJob(bool split) : signals_(kSignals) {
  if (!split) return;
  SupervisorChannel to_child;
  std::tie(parent_, to_child) = SupervisorChannel::make_pair();
  // If SIGCHLD were ignored, the child's exit status would be lost.
  const sighandler_t child_action = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = os::check(fork(), "start a process");
  if (child != 0) {
    parent_ = {};
    stand_in_for(child, to_child);
  }
  static_cast<void>(std::signal(SIGCHLD, child_action));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != identity_.pid) _exit(1);
  set_process_title("lan-relay");
}

void ShellJob::leave_group() const {
  if (is_split()) setpgid(0, 0);
}

std::optional<ShellJob::Signal> ShellJob::read_own_signal() const {
  while (const auto info = signals_.next()) {
    const int signal = static_cast<int>(info->ssi_signo);
    if (signal == SIGPIPE || signal == SIGTTIN || signal == SIGTTOU) continue;
    // The terminal signals the whole foreground group, except that a hangup goes to the session leader alone.
    return Signal{signal, info->ssi_code == SI_KERNEL && signal != SIGALRM &&
                              (signal != SIGHUP || getsid(0) != identity_.pid)};
  }
  return std::nullopt;
}

std::optional<ShellJob::Signal> ShellJob::read_child_signal() {
  while (const auto message = parent_.ready() ? parent_.receive() : std::nullopt) {
    const Signal signal{message->value, message->kind == SupervisorMessage::Kind::kJobSignal};
    if (signal.to_whole_job || !is_duplicate(signal.number, /*through_parent=*/true)) return signal;
  }
  while (const auto signal = read_own_signal()) {
    if (signal->to_whole_job || std::ranges::count(kEndingSignals, signal->number) == 0) continue;
    if (!is_duplicate(signal->number, /*through_parent=*/false)) return signal;
  }
  return std::nullopt;
}

bool ShellJob::is_duplicate(int signal, bool through_parent) {
  const Time now = os::clock_now();
  const bool duplicate = std::ranges::any_of(unpaired_, [&](const Delivery& one) {
    return one.number == signal && one.through_parent != through_parent && now < one.time + kDuplicateWindow;
  });
  std::erase_if(unpaired_, [&](const Delivery& one) { return one.number == signal; });
  if (!duplicate) unpaired_.push_back({signal, through_parent, now});
  return duplicate;
}

std::optional<ShellJob::Signal> ShellJob::next_signal() {
  const std::optional<Signal> signal = is_split() ? read_child_signal() : read_own_signal();
  if (signal && signal->number == SIGCONT) is_stopped_ = false;
  return signal;
}

void ShellJob::stop(int signal) {
  is_stopped_ = true;
  if (!is_split()) return stop_this_process(signal);
  parent_.send({SupervisorMessage::Kind::kStopped, signal});
}

void ShellJob::stand_in_for(pid_t child, const SupervisorChannel& channel) const {
  detach_stdin_and_stdout();
  const os::SignalReader children(std::array{SIGCHLD});
  std::array<pollfd, 3> waiting{{{signals_.fd(), POLLIN}, {children.fd(), POLLIN}, {channel.fd(), POLLIN}}};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    poll(waiting.data(), waiting.size(), -1);
    static_cast<void>(children.next());
    if (waiting.back().revents != 0) {
      const auto request = channel.receive();
      if (!request) waiting.back().fd = -1;
      // Stopping would discard a SIGCONT that has overtaken the request.
      if (request && !is_continue_pending()) stop_this_process(request->value);
    }
    while (const auto signal = read_own_signal())
      channel.send(
          {signal->to_whole_job ? SupervisorMessage::Kind::kJobSignal : SupervisorMessage::Kind::kSignal,
           signal->number});
  }
  exit_as(status);
}

void exit_as(int status) {
  if (WIFSIGNALED(status)) {
    prctl(PR_SET_DUMPABLE, 0);  // a core dump of relan would replace the game's
    raise_with_default_action(WTERMSIG(status));
  }
  std::exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace relan::launcher
