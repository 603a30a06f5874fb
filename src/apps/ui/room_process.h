#pragma once

#include <deque>

#include "apps/cli/arguments.h"
#include "apps/launcher/common/json_channel.h"
#include "apps/ui/child_process.h"

namespace relan::ui {

// The window's handle to the process that is in the room: a "relan host" or "relan join" that starts no game.
// A room needs a process of its own, because on Linux it forks before it has any thread or socket, and on
// Windows it owns librelan's global state.
class RoomProcess : NonCopyable {
 public:
  // While a page is visible, the report is renewed at the first interval. For that long after a change, the
  // second applies, because a newcomer's ping is not yet measured. The change itself waits for the third at
  // most.
  static constexpr Duration kReportInterval = std::chrono::seconds(5);
  static constexpr Duration kQuickReportInterval = std::chrono::seconds(1);
  static constexpr Duration kMinReportInterval = std::chrono::milliseconds(100);
  // The process is killed if it has not left by then.
  static constexpr Duration kLeaveTimeout = std::chrono::seconds(20);
  static constexpr size_t kMaxRequests = 64;  // that await their replies

  enum class State : uint8_t { kConnecting, kInRoom, kLeaving, kEnded };

  // A reply has the member "error" if the request failed.
  using OnReply = std::function<void(const boost::json::object&)>;

  struct Handlers {
    std::function<void(const std::string&)> notice;
    std::function<void(const boost::json::object&)> chat;
    std::function<void()> changed;  // the state or the report
  };

  // `words` are "host" or "join", and that command's arguments. Throws std::system_error.
  RoomProcess(const std::shared_ptr<MainLoop>& main, const cli::Words& words, const std::string& token,
              Handlers handlers);

  void ask(const boost::json::object& request, OnReply on_reply = {});
  void renew_report() { is_stale_ = true; }
  void leave(std::string failure = {});
  // Call after each wait of the loop.
  void run(Time now, bool is_watched);
  [[nodiscard]] Time next_deadline() const { return next_deadline_; }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] uint32_t id() const { return process_.id(); }
  // As WindowService has made it. Empty before State::kInRoom.
  [[nodiscard]] const boost::json::object& report() const { return report_; }
  // Why the process has ended. Empty if the player has left.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  void read();
  void handle(const boost::json::object& event);
  void handle_exit();

  Handlers handlers_;
  ChildProcess process_;
  launcher::JsonChannel channel_;
  os::Watch watch_;
  std::deque<OnReply> requests_;
  State state_ = State::kConnecting;
  boost::json::object report_;
  std::string failure_;
  bool has_joined_ = false;
  bool is_stale_ = false;  // the report
  bool awaits_report_ = false;
  Time last_report_;
  Time last_change_;
  Time kill_at_ = kNever;
  Time next_deadline_ = kNever;
};

}  // namespace relan::ui
