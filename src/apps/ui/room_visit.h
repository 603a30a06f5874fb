#pragma once

#include <list>

#include "apps/ui/running_game.h"

namespace relan::ui {

// One stay in a room, from the first step of connecting to the end: its process, its games, and its log of
// notices and chat.
class RoomVisit : NonCopyable {
 public:
  static constexpr size_t kMaxLog = 300;  // the oldest lines are forgotten

  struct Handlers {
    std::function<void()> changed;
    std::function<void(const RunningGame::Failure&)> game_failed;
  };

  // `folder` is for the games' logs. The other arguments are RoomProcess's.
  RoomVisit(const std::shared_ptr<MainLoop>& main, const cli::Words& words, const std::string& token,
            std::filesystem::path folder, Handlers handlers);

  // Starts a game. With Role::kGuest, `host` is the address of the member to join. Throws std::runtime_error.
  void play(const Catalog& catalog, const Catalog::Entry& entry, players::Role role, const std::string& host,
            const std::string& dosbox);
  void stop(std::string_view handle);
  // Ends the games, and leaves the room.
  void leave();
  void add_notice(const std::string& text);
  // Call after each wait of the loop.
  void run(Time now, bool is_watched);
  [[nodiscard]] Time next_deadline() const;

  RoomProcess& process() { return process_; }
  [[nodiscard]] bool has_ended() const {
    return process_.state() == RoomProcess::State::kEnded && games_.empty();
  }
  [[nodiscard]] boost::json::object view(const Catalog& catalog) const;
  [[nodiscard]] const boost::json::array& log() const { return log_; }

 private:
  void add_line(boost::json::object line);
  [[nodiscard]] Match match_for(players::Role role, const std::string& host) const;
  [[nodiscard]] std::filesystem::path free_files() const;
  void announce_games();

  std::shared_ptr<MainLoop> main_;
  std::filesystem::path folder_;
  Handlers handlers_;
  bool is_hosting_;
  boost::json::array log_;
  uint64_t last_line_ = 0;
  RoomProcess process_;
  std::list<std::shared_ptr<RunningGame>> games_;
  boost::json::object announced_;
};

}  // namespace relan::ui
