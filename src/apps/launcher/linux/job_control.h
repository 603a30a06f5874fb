#pragma once

#include "apps/launcher/linux/game_process.h"
#include "apps/launcher/linux/shell_job.h"
#include "apps/launcher/linux/terminal.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Makes relan transparent to the shell's job control: forwards signals to the game, hands it the terminal,
// and stops when the game stops.
class JobControl {
 public:
  JobControl(os::EventLoop& loop, ShellJob& job, GameProcess& game);

  // Starts the game. Signals are forwarded until its last process ends.
  void start_game();
  // Sets a line to print whenever the job stops.
  void set_stop_notice(std::string line) { stop_notice_ = std::move(line); }
  // Call after each wait of the loop.
  void run_once();

  // Whether SIGINT, SIGQUIT, SIGTERM or SIGHUP has arrived since the last call while no game was running.
  bool take_interrupt() { return std::exchange(interrupted_, false); }
  [[nodiscard]] int last_interrupt() const { return last_interrupt_; }
  // Whether SIGTERM or a hangup should end the whole command. Ctrl-C does not count, as it may be meant for
  // the game alone. Nor does a SIGHUP that the game survives: servers reload on it.
  [[nodiscard]] bool terminated() const;

 private:
  void handle_signal(ShellJob::Signal received);
  void follow_stop(int signal);  // reacts to the game having been stopped by `signal`
  void stop(int signal);         // stops the shell's job
  void continue_game();

  ShellJob& job_;
  GameProcess& game_;
  Terminal terminal_;
  std::string stop_notice_;
  os::Watch signal_watch_;
  os::Watch parent_watch_;
  os::Watch event_watch_;
  bool has_work_ = false;
  bool playing_ = false;
  bool interrupted_ = false;
  bool terminated_ = false;
  bool hung_up_ = false;  // SIGHUP has arrived
  int last_interrupt_ = 0;
};

}  // namespace relan::launcher
