// relan as the shell sees it: a stand-in for the game, which stops, dies and exits as the game does.
#pragma once

#include "launch/game.h"
#include "os/event_loop.h"
#include "os/signals.h"

namespace relan::launch {

class Job {
 public:
  // Make it after `game` and before any thread.
  Job(os::EventLoop& loop, Game& game);

  // From now until the game's last process ends, signals are the game's.
  void game_started();
  // Call it after each wait of the loop.
  void run_once();

  // Whether a signal that asks to end has come since the last call, with no game to go to.
  bool take_interrupt() { return std::exchange(interrupted_, false); }
  [[nodiscard]] int last_interrupt() const { return last_interrupt_; }
  // Whether SIGTERM or SIGHUP has ever come. Ctrl-C may mean the game alone; these never do.
  [[nodiscard]] bool terminated() const { return terminated_; }

 private:
  void handle_signal(const signalfd_siginfo& info);

  Game& game_;
  os::SignalReader signals_;
  os::Watch signal_watch_;
  os::Watch news_watch_;
  bool stirred_ = false;
  bool playing_ = false;
  bool interrupted_ = false;
  bool terminated_ = false;
  int last_interrupt_ = 0;
};

// Ends this process in the way that a wait status describes.
[[noreturn]] void exit_as(int status);

}  // namespace relan::launch
