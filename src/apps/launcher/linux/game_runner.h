#pragma once

#include "apps/launcher/common/game_session.h"
#include "apps/launcher/linux/added_games.h"
#include "apps/launcher/linux/desktop.h"
#include "apps/launcher/linux/job_control.h"
#include "apps/launcher/linux/request_socket.h"
#include "apps/launcher/linux/wine.h"

namespace relan::launcher {

// Runs the games of a LinuxSession: one after another on relan's own terminal, and beside those the games
// that "relan run" adds. The functions that wait keep the session's loop running.
class GameRunner : NonCopyable {
 public:
  // After SIGTERM or Ctrl-C, an added game has this long to end before it is killed.
  static constexpr Duration kEndTimeout = std::chrono::seconds(5);
  static constexpr size_t kMaxListedPrograms = 16;

  struct Handlers {
    std::function<std::string()> member;                           // returns our name and address
    std::function<void(const std::vector<std::string>&)> running;  // gets the programs whenever they change
    CommandHandler command;
    std::function<void()> idle;  // the last running game has ended
  };

  // Construct while standard input is still relan's own.
  GameRunner(GameSession& session, const LaunchOptions& options, JobControl& job, GameProcess& game,
             Desktop& desktop, Handlers handlers);

  // Lets "relan run" find the room under `pid`.
  void open(pid_t pid);
  // Starts the game, and returns when its first process has ended. Throws CommandError.
  void run_game();
  // On a terminal, asks for another game and runs it as run_game() does. Returns false if there is none.
  bool run_next_game();
  // Waits until the added games have ended, and admits no more.
  void close();
  // The wait status of the last game that run_game() started.
  [[nodiscard]] int exit_status() const { return status_; }

  // Call after each wait of the loop.
  void run_once(Time now);
  [[nodiscard]] Time next_deadline() const { return std::min(wine_.next_deadline(), next_check_); }

 private:
  void start_game();
  void await_game();
  [[nodiscard]] bool may_ask() const;
  bool ask();  // sets command_, or returns false to leave
  std::string admit(pid_t process, const RunRequest& request);
  void await_added_games();
  void list_programs();

  GameSession& session_;
  const LaunchOptions& options_;
  JobControl& job_;
  GameProcess& game_;
  Desktop& desktop_;
  Handlers handlers_;
  bool offers_next_game_;
  std::vector<std::string> command_;
  std::optional<RunningGame> current_;  // the game of command_, while it has processes
  int status_ = 0;
  WineserverHider wine_{game_};
  AddedGames added_;
  std::optional<RequestSocket> socket_;
  std::vector<std::string> programs_;  // as last given to handlers_.running
  Time next_check_ = kNever;
};

}  // namespace relan::launcher
