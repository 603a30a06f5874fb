#pragma once

#include "apps/launcher/common/recorder.h"
#include "apps/launcher/linux/adapter.h"
#include "apps/launcher/linux/hosts.h"
#include "apps/launcher/linux/job.h"
#include "apps/launcher/linux/status_socket.h"
#include "core/bytes/non_copyable.h"

namespace relan::launcher {

// One game on one room's LAN: call join(), then play(). Failures throw Error.
class GameSession : NonCopyable {
 public:
  // A game that has ended waits for its last TCP bytes to be taken, unless none is for this long.
  static constexpr Duration kDrainPatience = std::chrono::seconds(10);

  // Make it before any thread or socket.
  explicit GameSession(LaunchOptions options);
  // Gives up the seat, if an error or a signal has left one.
  ~GameSession();

  os::EventLoop& loop() { return loop_; }
  // For something else on the loop. It is called after each wait, and gives its next deadline.
  void run_beside(std::function<Time()> other) { beside_ = std::move(other); }

  // Returns once the LAN is ready for a game that searches only once.
  void join(const link::Url& url);
  // Runs the game, leaves the room, and gives the game's wait status.
  int play();
  // Keeps the loop going until `done`, or a signal asks to end. Gives whether it was `done`.
  bool run_until(const std::function<bool()>& done, Time deadline = kNever);

  // Whether the game ended because someone wants the whole command gone, rather than just the game.
  [[nodiscard]] bool terminated() const { return job_.terminated(); }
  void set_stop_notice(std::string line) { job_.set_stop_notice(std::move(line)); }
  // A line for the player, unless they asked for quiet.
  void notify(std::string_view line);

 private:
  void step(Time deadline);
  void handle_room_event(const room::Event& event);
  void handle_room_entered();
  void handle_room_exited();
  void take_station_events();
  void write_hosts();
  void drain();
  void report_drops();
  std::string report_status();

  LaunchOptions options_;
  Drops drops_;
  Game game_;
  os::EventLoop loop_;
  Job job_{loop_, game_};
  Recorder recorder_{options_, drops_};  // after the job, so that its threads take no signals
  Hosts hosts_;
  link::Url url_;
  std::optional<link::RoomConnection> membership_;
  std::optional<lan::LanStack> station_;
  std::optional<diagnostics::Monitor> monitor_;  // these three begin with the first seat
  std::optional<Adapter> adapter_;
  std::optional<StatusSocket> status_;
  std::function<Time()> beside_;
  Time beside_deadline_ = kNever;
  bool started_ = false;
  bool draining_ = false;
  bool told_end_ = false;  // that the membership has ended
};

}  // namespace relan::launcher
