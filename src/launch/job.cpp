#include "launch/job.h"

#include <sys/prctl.h>
#include <sys/wait.h>

namespace relan::launch {
namespace {

// The last three are only kept from stopping or killing relan: the game gets its own.
constexpr std::array kSignals{SIGHUP,   SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                              SIGWINCH, SIGTSTP, SIGCONT, SIGTTIN, SIGTTOU, SIGPIPE};

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

// Takes the signal's default action.
void suffer(int signal) {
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

Job::Job(os::EventLoop& loop, Game& game)
    : game_(game),
      signals_(kSignals),
      signal_watch_(loop, [this](uint32_t) { stirred_ = true; }),
      news_watch_(loop, [this](uint32_t) { stirred_ = true; }) {
  signal_watch_.set(signals_.fd(), EPOLLIN);
}

void Job::game_started() {
  playing_ = true;
  news_watch_.set(game_.news_fd(), EPOLLIN);
}

void Job::run_once() {
  if (!std::exchange(stirred_, false)) return;
  bool continued = false;
  // Signals come first, so that the Ctrl-C that ended the game is not taken for one of our own.
  while (const auto info = signals_.next()) {
    continued = continued || info->ssi_signo == SIGCONT;
    handle_signal(*info);
  }
  if (!playing_) return;
  game_.read_news();
  // A debugger's SIGSTOP is between it and the game.
  if (const auto stop = game_.take_stop(); stop && *stop != SIGSTOP && !continued) suffer(*stop);
  if (game_.all_gone()) {
    playing_ = false;
    news_watch_.stop();
  }
}

void Job::handle_signal(const signalfd_siginfo& info) {
  const int signal = static_cast<int>(info.ssi_signo);
  if (signal == SIGPIPE || signal == SIGTTIN || signal == SIGTTOU) return;
  const bool first_process_runs = playing_ && !game_.status();
  // The terminal signals the whole job, but tells only a session's leader that it has hung up.
  const bool game_has_it =
      info.ssi_code == SI_KERNEL && signal != SIGALRM && (signal != SIGHUP || getsid(0) != getpid());
  if (playing_ && !(game_has_it && first_process_runs)) game_.send_signal(signal);

  if (is_ignored(signal)) return;
  if (signal == SIGTSTP && !first_process_runs) suffer(signal);
  const bool terminates = signal == SIGTERM || signal == SIGHUP;
  terminated_ = terminated_ || terminates;
  if (!playing_ && (terminates || signal == SIGINT || signal == SIGQUIT)) {
    interrupted_ = true;
    last_interrupt_ = signal;
  }
}

void exit_as(int status) {
  if (WIFSIGNALED(status)) {
    prctl(PR_SET_DUMPABLE, 0);  // a core dump of relan would replace the game's
    suffer(WTERMSIG(status));
  }
  std::exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace relan::launch
