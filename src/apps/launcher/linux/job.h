// relan as the shell sees it: a stand-in for the game, which stops, dies and exits as the game does.
#pragma once

#include "apps/launcher/linux/game.h"
#include "apps/launcher/linux/terminal.h"
#include "platform/os/event_loop.h"
#include "platform/os/signals.h"

namespace relan::launcher {

class Job {
 public:
  // Make it after `game` and before any thread.
  Job(os::EventLoop& loop, Game& game);

  // From now until the game's last process ends, signals are the game's.
  void start_game();
  // A line to tell the player whenever the job stops.
  void set_stop_notice(std::string line) { stop_notice_ = std::move(line); }
  // Call it after each wait of the loop.
  void run_once();

  // Whether a signal that asks to end has come since the last call, with no game to go to.
  bool take_interrupt() { return std::exchange(interrupted_, false); }
  [[nodiscard]] int last_interrupt() const { return last_interrupt_; }
  // Whether SIGTERM or SIGHUP has asked for the whole command to end. Ctrl-C may mean the game
  // alone, and so does a SIGHUP that it takes as "reload".
  [[nodiscard]] bool terminated() const;

 private:
  void handle_signal(const signalfd_siginfo& info);
  void follow_stop(int signal);
  void stop(int signal);
  void continue_game();

  Game& game_;
  Terminal terminal_;
  std::string stop_notice_;
  os::SignalReader signals_;
  os::Watch signal_watch_;
  os::Watch news_watch_;
  bool stirred_ = false;
  bool playing_ = false;
  bool interrupted_ = false;
  bool terminated_ = false;
  bool hung_up_ = false;
  int last_interrupt_ = 0;
};

// Ends this process in the way that a wait status describes.
[[noreturn]] void exit_as(int status);

}  // namespace relan::launcher
