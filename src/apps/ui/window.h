#pragma once

#include <set>

#include "apps/ui/page_server.h"
#include "apps/ui/room_visit.h"
#include "apps/ui/settings.h"

namespace relan::ui {

// The state behind the page, and the answers to its requests. The page keeps no state of its own, so it can
// be reloaded or closed at any time. docs/contributors/window.md lists the messages.
class Window : NonCopyable {
 public:
  // Outside a room, relan ends this long after its last page has closed.
  static constexpr Duration kIdleExit = std::chrono::seconds(10);
  static constexpr size_t kMaxProblems = 20;  // the oldest is forgotten

  struct Options {
    std::filesystem::path folder;  // of the window's files
    std::string token;             // RELAN_TOKEN
    bool uses_desktop = true;      // false for --no-browser: register no links, and never end for being idle
  };

  Window(const std::shared_ptr<MainLoop>& main, PageServer& server, Options options);

  // Shows an invite that a link has brought. Nothing is joined before the player asks. Returns false
  // while quitting, so that the second start opens a window of its own.
  bool offer(const std::string& text);
  // Ends the games, and leaves the room.
  void quit();
  // Waits for events, and handles them. Returns false once relan can end.
  bool run_once();

 private:
  using Request = boost::json::object;
  using Reply = RoomProcess::OnReply;

  void handle_message(PageServer::PageId page, std::string_view text);
  // The first two return false for an action that is not theirs. Failures throw std::runtime_error.
  bool handle_start(const std::string& action, const Request& request);
  bool handle_library(const std::string& action, const Request& request, boost::json::object& reply);
  void handle_room(const std::string& action, const Request& request, const Reply& reply);

  void change_settings(const Request& request);
  void dismiss(const boost::json::value& what);
  // Runs "relan host" or "relan join" with `words` and the settings, after leaving any other room.
  void enter(const cli::Words& words);
  void finish_visit();
  void search_games();
  void read_saved_rooms();
  void add_problem(const std::string& text, const std::string& output = {});
  [[nodiscard]] const Catalog::Entry& game_in(const Request& request) const;
  [[nodiscard]] std::optional<library::Icon> icon_of(std::string_view handle) const;
  [[nodiscard]] boost::json::object start_view() const;
  void publish();
  void publish(const std::string& section, const boost::json::value& value);

  std::shared_ptr<MainLoop> main_;
  PageServer& server_;
  Options options_;
  StoredFile settings_file_;
  Settings settings_;
  std::string login_name_;  // stands in for an empty Settings::name
  Catalog catalog_;
  bool is_searching_ = false;
  boost::json::array saved_rooms_;
  boost::json::array problems_;
  std::set<std::string> reported_rooms_;  // the problems of saved rooms, which are shown once
  uint64_t last_problem_ = 0;
  std::string offer_;
  std::optional<RoomVisit> visit_;
  cli::Words last_entry_;       // the command of the latest visit
  cli::Words next_entry_;       // waits until the current room has been left
  boost::json::value failure_;  // of the latest visit
  std::set<PageServer::PageId> pages_;
  std::set<PageServer::PageId> visible_pages_;
  std::map<std::string, std::string> sections_;  // as last sent to the pages
  bool has_changed_ = true;
  bool is_quitting_ = false;
  Time exit_at_ = kNever;
};

// Finds the invite in text as people paste it, such as a whole "relan join" line. Throws std::runtime_error.
link::Invite pasted_invite(const std::string& text);

}  // namespace relan::ui
