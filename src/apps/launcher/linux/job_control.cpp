#include "apps/launcher/linux/job_control.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "apps/launcher/common/messages.h"

namespace relan::launcher {
namespace {

// SIGTTIN, SIGTTOU and SIGPIPE are not forwarded. They are blocked so that they cannot stop or kill relan.
constexpr std::array kSignals{SIGHUP,   SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                              SIGWINCH, SIGTSTP, SIGCONT, SIGTTIN, SIGTTOU, SIGPIPE};

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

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

}  // namespace

JobControl::JobControl(os::EventLoop& loop, GameProcess& game)
    : game_(game),
      signals_(kSignals),
      signal_watch_(loop, [this](uint32_t) { has_work_ = true; }),
      event_watch_(loop, [this](uint32_t) { has_work_ = true; }) {
  signal_watch_.set(signals_.fd(), POLLIN);
}

void JobControl::start_game() {
  game_.start(Terminal::is_sole_job_leader());
  playing_ = true;
  event_watch_.set(game_.event_fd(), POLLIN);
}

void JobControl::run_once() {
  if (!std::exchange(has_work_, false)) return;
  bool continued = false;
  // Handle signals first, so that the Ctrl-C that ended the game does not count as an interrupt of relan.
  while (const auto info = signals_.next()) {
    continued = continued || info->ssi_signo == SIGCONT;
    handle_signal(*info);
  }
  if (!playing_) return;
  game_.read_events();
  if (const auto signal = game_.take_stop(); signal && !continued) follow_stop(*signal);
  // Once the first process has exited, take the terminal back: the remaining processes may be in any group.
  if (game_.status()) terminal_.hand_over(game_.group(), getpgrp());
  if (game_.all_ended()) {
    playing_ = false;
    event_watch_.stop();
  }
}

bool JobControl::terminated() const {
  const auto status = game_.status();
  const bool died_of_hangup = status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGHUP;
  return terminated_ || terminal_.has_hung_up() || (hung_up_ && died_of_hangup);
}

void JobControl::handle_signal(const signalfd_siginfo& info) {
  const int signal = static_cast<int>(info.ssi_signo);
  if (signal == SIGPIPE || signal == SIGTTIN || signal == SIGTTOU) return;
  // The terminal signals the whole foreground group, except that a hangup goes to the session leader alone.
  const bool to_whole_job =
      info.ssi_code == SI_KERNEL && signal != SIGALRM && (signal != SIGHUP || getsid(0) != getpid());
  if (playing_ && signal == SIGCONT) {
    continue_game();
  } else if (playing_) {
    to_whole_job ? game_.send_job_signal(signal) : game_.send_signal(signal);
  }

  if (is_ignored(signal)) return;
  if (signal == SIGTSTP && (!playing_ || game_.status())) stop(signal);
  terminated_ = terminated_ || signal == SIGTERM;
  hung_up_ = hung_up_ || signal == SIGHUP;
  if (!playing_ && (signal == SIGTERM || signal == SIGHUP || signal == SIGINT || signal == SIGQUIT)) {
    interrupted_ = true;
    last_interrupt_ = signal;
  }
}

void JobControl::follow_stop(int signal) {
  // "fg" on a running job hands over the terminal with no SIGCONT, so relan may be in the foreground by now.
  const bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
  if (wants_terminal && terminal_.hand_over(getpgrp(), game_.group())) return continue_game();
  // A foreground program may suspend itself with SIGSTOP. Any other SIGSTOP is not job control.
  if (signal == SIGSTOP && !terminal_.belongs_to(game_.group())) return;
  stop(signal == SIGSTOP ? SIGTSTP : signal);
}

void JobControl::stop(int signal) {
  if (!stop_notice_.empty()) print_notice(stop_notice_);
  raise_with_default_action(signal);
  // The kernel discards SIGTSTP for an orphaned process group. The game must then not stay stopped either.
  sigset_t pending;
  sigpending(&pending);
  if (playing_ && signal == SIGTSTP && sigismember(&pending, SIGCONT) == 0) continue_game();
}

void JobControl::continue_game() {
  if (!game_.status()) terminal_.hand_over(getpgrp(), game_.group());
  game_.send_job_signal(SIGCONT);
  game_.send_signal(SIGCONT);
}

void exit_as(int status) {
  if (WIFSIGNALED(status)) {
    prctl(PR_SET_DUMPABLE, 0);  // a core dump of relan would replace the game's
    raise_with_default_action(WTERMSIG(status));
  }
  std::exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace relan::launcher
