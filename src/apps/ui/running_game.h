#pragma once

#include "apps/ui/launch_plan.h"
#include "apps/ui/room_process.h"

namespace relan::ui {

// One game that the window has started in the room, from its server's start to its end. The room's replies
// and the programs' exits arrive later, so the object must be in a shared_ptr.
class RunningGame : NonCopyable, public std::enable_shared_from_this<RunningGame> {
 public:
  // The game starts when its server has bound its port, or after the second time. The first applies where the
  // port cannot be seen.
  static constexpr Duration kServerDelay = std::chrono::seconds(2);
  static constexpr Duration kServerTimeout = std::chrono::seconds(20);
  static constexpr Duration kStopTimeout = std::chrono::seconds(3);  // then the programs are killed
  static constexpr Duration kSteamTimeout = std::chrono::seconds(90);
  static constexpr uint64_t kMaxLog = 8 * kMiB;  // a longer log is emptied

  struct Context {
    std::shared_ptr<MainLoop> main;
    RoomProcess& room;            // outlives the game
    std::filesystem::path files;  // the start of the paths of this game's logs and of DOSBox's settings
    std::function<void()> changed;
    std::function<void(const std::string&)> warn;
  };

  // What to tell the player of a game that has failed.
  struct Failure {
    std::string text;
    std::string output;  // the program's last lines
  };

  RunningGame(Context context, std::string handle, players::Game description, LaunchPlan plan)
      : context_(std::move(context)),
        handle_(std::move(handle)),
        description_(std::move(description)),
        plan_(std::move(plan)) {}

  void start();
  // In place of start(), for a game that Steam starts. That game is known by the room's list of programs.
  void await_steam(const std::string& app, Time now);
  void stop();
  // Call after each wait of the loop.
  void run(Time now);
  [[nodiscard]] Time next_deadline() const { return next_check_; }

  [[nodiscard]] const std::string& handle() const { return handle_; }
  [[nodiscard]] const players::Game& description() const { return description_; }
  [[nodiscard]] const std::filesystem::path& files() const { return context_.files; }
  [[nodiscard]] const LaunchPlan& plan() const { return plan_; }
  [[nodiscard]] bool uses_steam() const { return !steam_program_.empty(); }
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] bool is_stopping() const { return stop_by_.has_value(); }
  [[nodiscard]] bool has_ended() const { return is_stopping() && !server_ && !game_; }
  std::optional<Failure> take_failure() { return std::exchange(failure_, std::nullopt); }

 private:
  void start_dosbox(const boost::json::object& reply);
  void start_game();
  void start_process(std::optional<ChildProcess>& process, ProcessSpec spec);
  void handle_exit(std::optional<ChildProcess>& process, int status);
  void check(std::optional<ChildProcess>& process, Time now);
  void pass_on_warnings();
  void follow_steam(Time now);
  void fail(std::string text);
  [[nodiscard]] std::filesystem::path log_of(const std::optional<ChildProcess>& process) const;

  Context context_;
  std::string handle_;  // in the Catalog
  players::Game description_;
  LaunchPlan plan_;
  std::optional<ChildProcess> server_;
  std::optional<ChildProcess> game_;
  std::string steam_program_;  // its name in the room's list
  size_t warnings_ = 0;        // that have been passed on
  Time since_ = os::clock_now();
  Time next_check_ = kNever;
  std::optional<Time> stop_by_;
  bool has_started_ = false;
  std::optional<Failure> failure_;
};

}  // namespace relan::ui
