#pragma once

#include "apps/launcher/common/recorder.h"
#include "apps/launcher/common/window_service.h"
#include "core/diagnostics/monitor.h"

namespace relan::launcher {

// Runs games on one room's LAN: call join(), then play(). This class has the steps that are the same on
// every system: their order, the player's messages, hints, traces and captures. LinuxSession and
// WindowsSession start the game and connect its sockets to the LanNode. Failures throw CommandError.
class GameSession : NonCopyable, lan::LanStack::Listener {
 public:
  // After the game has ended, its last TCP data is delivered until nothing has moved for this long.
  static constexpr Duration kDrainTimeout = std::chrono::seconds(10);

  // Makes the session for this system. Call this function before starting a thread or opening a socket.
  static std::unique_ptr<GameSession> create(LaunchOptions options);
  virtual ~GameSession() = default;

  // Returns once the LanNode, our member of the room, is ready. Throws Interrupted if a signal comes first.
  void join(const link::Invite& invite);
  // Runs the game and any that follow it, or serves LaunchOptions::window, and leaves the room. Returns the
  // last game's waitpid() status, or on Windows its exit code.
  int play();

  virtual os::EventLoop& loop() = 0;
  // Runs the loop until `done` or the deadline. Returns false if a signal interrupted the wait.
  bool run_until(const std::function<bool()>& done, Time deadline = kNever);

  // Whether the user has asked for the whole command to end, and not only the game.
  [[nodiscard]] virtual bool terminated() const = 0;
  // Sets a line to print whenever job control stops the command.
  virtual void set_stop_notice(const std::string& /*line*/) {}
  // Call these two where the node runs, when the room has moved. `invite` and `tunnel`
  // lead from this machine to the room's relay.
  virtual void handle_move(const link::Invite& invite, const std::shared_ptr<link::Tunnel>& /*tunnel*/) {
    invite_ = invite;
  }
  void announce(std::string_view line) { notify(line); }

 protected:
  explicit GameSession(LaunchOptions options) : options_(std::move(options)) {}

  // Joins invite_, and returns when the node is ready or has failed.
  virtual void connect() = 0;
  // Calls `use` with the node, holding any lock that guards the node and this class's fields.
  virtual void with_node(const std::function<void(lan::LanNode&)>& use) = 0;
  // Waits for I/O until the deadline at most, and handles what has arrived.
  virtual void poll(Time deadline) = 0;
  // Returns true once for each Ctrl-C or signal that was not passed on to the game.
  virtual bool take_interrupt() = 0;
  // Starts the game, and returns when its first process has ended.
  virtual void run_game() = 0;
  [[nodiscard]] virtual bool all_processes_ended() = 0;
  // Lets the player choose another game and runs it, or on Windows waits for Steam to start the game again.
  // Returns false if there is no such game.
  virtual bool run_next_game() { return false; }
  // Returns when the games that "relan run" has started have ended.
  virtual void await_added_games() {}
  // Delivers the game's last data, and leaves the room.
  virtual void disconnect() = 0;
  virtual int exit_status() = 0;
  // Returns answer_status() with this system's counters. Call inside with_node().
  virtual std::string status_json(lan::LanNode& node) = 0;

  // These three are for the window. request_end() acts as SIGTERM does. On Linux, the window starts its games
  // with "relan run", so the other two have nothing to do there.
  virtual void request_end() = 0;
  // Puts a suspended process into the room. Call outside with_node(). Throws std::runtime_error.
  virtual void adopt(uint32_t /*process*/) {}
  virtual void set_window_programs(lan::LanNode& /*node*/, const std::vector<std::string>& /*programs*/) {}

  // Prints our name and address.
  void greet();
  // Prints the troubleshooting hints that were deferred until the game's end, and disconnects.
  void leave();

  // On Windows, call these only under librelan's global lock, as inside with_node().
  void start_monitor(lan::LanNode& node);  // also starts the chat
  // Returns our name and address, such as "bob (10.0.0.2)".
  [[nodiscard]] std::string describe_self(lan::LanNode& node) const;
  [[nodiscard]] std::string shared_invite() const;  // the one for friends
  // Tells the other players what we run. `programs` are names from program_name().
  void set_running(lan::LanNode& node, const std::vector<std::string>& programs);
  void report(const lan::Notice& notice);  // prints who joined or left, or a change in our connection
  // Returns the report for "relan status", and queues probes for the next one. `drops` is as in
  // StatusSources.
  std::string answer_status(lan::LanNode& node, const std::string& drops, Time now);
  // Prints the drops that a player could have noticed, or that point at a misbehaving member. `more` has this
  // system's own, as summarize() returns them.
  void report_drops(lan::LanNode& node, const std::string& more = {});
  // Prints a line, except under --quiet.
  void notify(std::string_view line);
  // Prints a hint that is not the monitor's, and keeps it for "relan status". The caller limits their number.
  void give_hint(const std::string& text);
  // While `hold` is set, notify() keeps up to kMaxHeldNotices lines for later, to leave the terminal to the
  // shell.
  void hold_notices(bool hold);

  LaunchOptions options_;
  link::Invite invite_;
  Drops drops_;
  std::optional<int> pid_;  // as in StatusSources
  // A subclass resets these in its destructor: the monitor points at the subclass's node, and the window's
  // service at its loop.
  std::optional<WindowService> window_;
  std::optional<Recorder> recorder_;
  std::optional<diagnostics::Monitor> monitor_;  // measures the traffic, and produces hints

 private:
  friend class WindowService;

  static constexpr size_t kMaxHeldNotices = 200;

  void handle_frame(room::Index from, const lan::Frame& frame, Time now) override;
  void show_chat(room::Index from, const std::string& text);
  void note_change();
  // Waits for the programs that the game's first process has left running.
  void await_remaining_processes();
  // Returns what to add to the notice of an outage if a direct path leads to `peer`, or to any peer.
  [[nodiscard]] std::string direct_path_note(std::optional<room::Index> peer) const;

  const transport::Transport* transport_ = nullptr;  // the node's; set with the monitor
  const lan::Directory* directory_ = nullptr;        // likewise
  std::optional<players::PlayerChannel> players_;    // likewise
  lan::NoticeNames notice_names_;
  std::vector<std::string> hints_;  // from give_hint()
  std::optional<std::vector<std::string>> held_notices_;
  std::optional<link::Failure> join_failure_;
  std::optional<Ipv4> address_;  // set by the first join
  bool joined_ = false;          // join() has returned
};

}  // namespace relan::launcher
