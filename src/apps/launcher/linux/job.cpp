#include "apps/launcher/linux/job.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "apps/launcher/common/messages.h"

namespace relan::launcher {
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
  signal_watch_.set(signals_.fd(), POLLIN);
}

void Job::start_game() {
  game_.start(Terminal::job_is_ours_alone());
  playing_ = true;
  news_watch_.set(game_.news_fd(), POLLIN);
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
  if (const auto signal = game_.take_stop(); signal && !continued) follow_stop(*signal);
  // What a launcher leaves running may be in any group, so from now on we pass the keys' signals on.
  if (game_.status()) terminal_.pass(game_.group(), getpgrp());
  if (game_.all_gone()) {
    playing_ = false;
    news_watch_.stop();
  }
}

bool Job::terminated() const {
  const auto status = game_.status();
  const bool died_of_hangup = status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGHUP;
  return terminated_ || terminal_.has_hung_up() || (hung_up_ && died_of_hangup);
}

void Job::handle_signal(const signalfd_siginfo& info) {
  const int signal = static_cast<int>(info.ssi_signo);
  if (signal == SIGPIPE || signal == SIGTTIN || signal == SIGTTOU) return;
  // The terminal signals the whole job, but tells only a session's leader that it has hung up.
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

void Job::follow_stop(int signal) {
  // "fg" gives the terminal to a job that is running without telling it so.
  const bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
  if (wants_terminal && terminal_.pass(getpgrp(), game_.group())) return continue_game();
  // Programs stop themselves with SIGSTOP after tidying the terminal. Any other is not the job's affair.
  if (signal == SIGSTOP && !terminal_.belongs_to(game_.group())) return;
  stop(signal == SIGSTOP ? SIGTSTP : signal);
}

void Job::stop(int signal) {
  if (!stop_notice_.empty()) tell(stop_notice_);
  suffer(signal);
  // With no shell to continue us the kernel does not stop us, and the game must not stay stopped either.
  sigset_t pending;
  sigpending(&pending);
  if (playing_ && signal == SIGTSTP && sigismember(&pending, SIGCONT) == 0) continue_game();
}

void Job::continue_game() {
  if (!game_.status()) terminal_.pass(getpgrp(), game_.group());
  game_.send_job_signal(SIGCONT);
  game_.send_signal(SIGCONT);
}

void exit_as(int status) {
  if (WIFSIGNALED(status)) {
    prctl(PR_SET_DUMPABLE, 0);  // a core dump of relan would replace the game's
    suffer(WTERMSIG(status));
  }
  std::exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace relan::launcher
