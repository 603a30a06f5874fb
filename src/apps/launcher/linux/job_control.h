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

  // Starts a game. Signals are forwarded until its last process ends. `is_last`: no game or prompt follows.
  void start_game(const std::vector<std::string>& command, bool is_last);
  // Starts ask_for_next_game() as if that were a game.
  void start_prompt(const std::string& program, int answer);
  // Call when no more games will run.
  void finish();
  [[nodiscard]] bool is_in_foreground() const { return terminal_.belongs_to(job_.identity().group); }
  // Undoes what the last game did to the terminal's modes, which a game that crashes leaves changed.
  void reset_terminal() const;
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
  [[nodiscard]] bool got_sigterm() const { return terminated_; }

 private:
  [[nodiscard]] int group_flag() const;
  void follow_first_process();
  void handle_signal(ShellJob::Signal received);
  void follow_stop(int signal);  // reacts to the game having been stopped by `signal`
  void stop(int signal);         // stops the shell's job
  void continue_game();

  ShellJob& job_;
  GameProcess& game_;
  Terminal terminal_;
  bool own_group_ = job_.identity().pid == job_.identity().group && !Terminal::is_output_piped();
  std::optional<termios> modes_;  // from before the last game that started in the foreground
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
