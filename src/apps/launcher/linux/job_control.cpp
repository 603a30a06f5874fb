#include "apps/launcher/linux/job_control.h"

#include <sys/wait.h>

#include "apps/launcher/common/messages.h"

namespace relan::launcher {
namespace {

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

JobControl::JobControl(os::EventLoop& loop, ShellJob& job, GameProcess& game)
    : job_(job),
      game_(game),
      signal_watch_(loop, [this](uint32_t) { has_work_ = true; }),
      parent_watch_(loop, [this](uint32_t) { has_work_ = true; }),
      event_watch_(loop, [this](uint32_t) { has_work_ = true; }) {
  signal_watch_.set(job_.signal_fd(), POLLIN);
  if (job_.parent_fd() >= 0) parent_watch_.set(job_.parent_fd(), POLLIN);
}

void JobControl::start_game(const std::vector<std::string>& command, bool is_last) {
  if (is_in_foreground()) modes_ = terminal_.modes();
  game_.start(command, group_flag() | (is_last ? SupervisorMessage::kIsLast : 0));
  follow_first_process();
}

void JobControl::start_prompt(const std::string& program, int answer) {
  game_.start_prompt(program, answer, group_flag());
  follow_first_process();
}

int JobControl::group_flag() const { return own_group_ ? SupervisorMessage::kOwnGroup : 0; }

void JobControl::follow_first_process() {
  job_.leave_group();
  playing_ = true;
  event_watch_.set(game_.event_fd(), POLLIN);
}

void JobControl::finish() {
  event_watch_.stop();
  game_.finish();
}

void JobControl::reset_terminal() const {
  if (const auto modes = modes_ ? modes_ : terminal_.modes()) terminal_.set_line_modes(*modes);
}

void JobControl::run_once() {
  if (!std::exchange(has_work_, false)) return;
  // Handle signals first, so that the Ctrl-C that ended the game does not count as an interrupt of relan.
  while (const auto signal = job_.next_signal()) handle_signal(*signal);
  game_.read_events();
  if (!playing_) return;
  if (const auto signal = game_.take_stop()) follow_stop(*signal);
  // Once the first process has exited, take the terminal back: the remaining processes may be in any group.
  if (game_.status()) terminal_.hand_over(game_.group(), job_.identity().group);
  if (game_.all_ended()) playing_ = false;
}

bool JobControl::terminated() const {
  const auto status = game_.status();
  const bool died_of_hangup = status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGHUP;
  return terminated_ || terminal_.has_hung_up() || (hung_up_ && died_of_hangup);
}

void JobControl::handle_signal(ShellJob::Signal received) {
  const int signal = received.number;
  if (playing_ && signal == SIGCONT) {
    continue_game();
  } else if (playing_) {
    received.to_whole_job ? game_.send_job_signal(signal) : game_.send_signal(signal);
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
  if (wants_terminal && terminal_.hand_over(job_.identity().group, game_.group())) return continue_game();
  // A foreground program may suspend itself with SIGSTOP. Any other SIGSTOP is not job control.
  if (signal == SIGSTOP && !terminal_.belongs_to(game_.group())) return;
  stop(signal == SIGSTOP ? SIGTSTP : signal);
}

void JobControl::stop(int signal) {
  if (job_.is_stopped()) return;
  if (!stop_notice_.empty()) print_notice(stop_notice_);
  job_.stop(signal);
}

void JobControl::continue_game() {
  game_.read_events();
  game_.take_stop();  // a stop from before now is about to end
  if (!game_.status()) terminal_.hand_over(job_.identity().group, game_.group());
  game_.resume();
}

}  // namespace relan::launcher
