#pragma once

#include "apps/launcher/common/dosbox_port.h"
#include "apps/launcher/common/json_channel.h"
#include "core/players/player_channel.h"

namespace relan::launcher {

class GameSession;

// A running game in the messages between the window and the room's process.
boost::json::object game_to_json(const players::Game& game);
players::Game game_from_json(const boost::json::value& value);

// Answers the requests of "relan ui" in the process that is in the room. docs/contributors/window.md lists
// the messages.
class WindowService : NonCopyable {
 public:
  WindowService(GameSession& session, JsonChannel& channel) : session_(session), channel_(channel) {}

  // Runs the session until the window asks to leave or has ended, or a signal arrives.
  void run();

  // Call these where the node runs.
  void handle_frame(room::Index from, const lan::Frame& frame) {
    if (dosbox_) dosbox_->handle_frame(from, frame, drops_);
  }
  // Tells the window to ask for a report, unless the window has been told since the last one.
  void note_change();
  void pass_on_chat(const std::string& name, const std::string& text, bool is_own);
  [[nodiscard]] std::string drop_summary() const { return drops_.summary(); }

 private:
  void send(const boost::json::object& message);
  void answer(const boost::json::object& request);
  // Returns the members of the reply. Throws std::runtime_error, with a message for the player.
  boost::json::object handle(const boost::json::object& request, lan::LanNode& node);
  boost::json::object report(lan::LanNode& node);
  void say(const std::string& text, lan::LanNode& node);
  void set_games(const boost::json::object& request, lan::LanNode& node);
  uint16_t open_dosbox_port();

  GameSession& session_;
  JsonChannel& channel_;
  bool has_noted_change_ = false;
  std::optional<DosboxPort> dosbox_;
  std::optional<os::Watch> dosbox_watch_;
  Counters<dosbox::Drop> drops_;
};

}  // namespace relan::launcher
