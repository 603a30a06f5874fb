#pragma once

#include <list>

#include "apps/relay/server/server.h"
#include "apps/relay/server/service.h"
#include "games/babo/server/game.h"
#include "games/babo/server/reporter.h"

namespace relan::server {

// The Babo Violent games of one process, and their master: at /bv2/ID, /bv2/port/PORT and /master. Call
// run_once() after each wait.
class BaboHost final : public Service {
 public:
  // A client asks and goes, and another server dials for each report or talks every 20 s.
  static constexpr Duration kMasterPatience = std::chrono::seconds(60);
  // Each makes up to 140 KB.
  static constexpr size_t kMaxListRequests = 8;

  struct Setup {
    babo::Shelf maps;
    std::function<babo::Surroundings(const std::string& id)> surroundings;  // but for the maps and the bans
    BaboGame::Tap tap;
    std::function<void(const std::string&)> log;
    size_t max_games = 0;
    std::optional<uint16_t> master_port;
    bool takes_rows = false;
  };

  BaboHost(os::EventLoop& loop, Setup given)
      : setup(std::move(given)), loop_(loop), master_([this] { return rows(); }, setup.takes_rows) {}

  // It comes before all else.
  void attach(Server& server) { server_ = &server; }
  // One game, to be started and then given to add(). It is in a list, since it cannot move.
  std::list<BaboGame> make_game(const std::string& id);
  void add(std::list<BaboGame> made);
  // Null if there is none.
  BaboGame* find(std::string_view id);
  // Its port stays open.
  void remove(BaboGame& game);
  // Only the first call does anything.
  void open_master();
  // Of those who are banned by now.
  void remove_players();
  [[nodiscard]] size_t player_count();

  [[nodiscard]] bool serves(std::string_view path) const override;
  void adopt(Arrival arrival, std::optional<Refusal> refusal) override;

  void run_once();
  [[nodiscard]] Time next_deadline() const;
  // Go on running until is_idle(), and until the server is.
  void shut_down();
  [[nodiscard]] bool is_idle() const { return !reporter || reporter->is_idle(); }
  [[nodiscard]] babo::Drops drops() const;

  const Setup setup;
  Histogram frame_time;
  babo::Drops other_drops;  // than those of the games that are here
  std::list<BaboGame> games;
  std::optional<BaboReporter> reporter;

 private:
  // Of the master, or refused.
  struct Caller {
    std::unique_ptr<BaboLine> line;
    Time deadline;
    size_t requests = 0;
  };

  static bool is_at(const BaboGame& game, std::string_view path);
  std::vector<babo::Row> rows();
  void answer(Caller& caller, const babo::Packet& packet);

  os::EventLoop& loop_;
  Server* server_ = nullptr;
  bool has_master_port_ = false;
  Bytes buffer_ = Bytes(64 * kKiB);
  babo::Master master_;
  std::list<Caller> callers_;
  Time next_sweep_;
};

}  // namespace relan::server
