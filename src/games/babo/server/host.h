#pragma once

#include <list>

#include "apps/relay/server/server.h"
#include "apps/relay/server/service.h"
#include "games/babo/server/game.h"
#include "games/babo/server/reporter.h"

namespace relan::babo {

// The Babo Violent games of one process, and their master: at /bv2/ID, /bv2/port/PORT and /master.
class GameHost final : public server::PathService {
 public:
  // A client asks and goes, and another server dials for each report or talks every 20 s.
  static constexpr Duration kMasterPatience = std::chrono::seconds(60);
  // Each makes up to 140 KB.
  static constexpr size_t kMaxListRequests = 8;

  struct Setup {
    Shelf maps;
    std::function<Surroundings(const std::string& id)> surroundings;  // but for the maps and the bans
    HostedGame::Tap tap;
    std::function<void(const std::string&)> log;
    size_t max_games = 0;
    std::optional<uint16_t> master_port;
    bool takes_rows = false;
  };

  GameHost(os::EventLoop& loop, Setup given)
      : setup(std::move(given)), loop_(loop), master_([this] { return rows(); }, setup.takes_rows) {}

  // It comes before all else.
  void attach(server::Server& server) { server_ = &server; }
  // One game, to be started and then given to add(). It is in a list, since it cannot move.
  std::list<HostedGame> make_game(const std::string& id);
  void add(std::list<HostedGame> made);
  // Null if there is none.
  HostedGame* find(std::string_view id);
  // Its port stays open.
  void remove(HostedGame& game);
  // Only the first call does anything.
  void open_master();
  // Of those who are banned by now.
  void remove_players();
  [[nodiscard]] size_t player_count();

  [[nodiscard]] bool serves(std::string_view path) const override;
  void adopt(server::Arrival arrival, std::optional<server::Refusal> refusal) override;

  void run_once() override;
  [[nodiscard]] Time next_deadline() const override;
  void shut_down() override;
  [[nodiscard]] bool idle() const override { return !reporter || reporter->is_idle(); }
  [[nodiscard]] Drops drops() const;

  const Setup setup;
  Histogram frame_time;
  Drops other_drops;  // than those of the games that are here
  std::list<HostedGame> games;
  std::optional<MasterReporter> reporter;

 private:
  // Of the master, or refused.
  struct Caller {
    std::unique_ptr<ClientSocket> line;
    Time deadline;
    size_t requests = 0;
  };

  static bool is_at(const HostedGame& game, std::string_view path);
  std::vector<Row> rows();
  void answer(Caller& caller, const Packet& packet);

  os::EventLoop& loop_;
  server::Server* server_ = nullptr;
  bool has_master_port_ = false;
  Bytes buffer_ = Bytes(64 * kKiB);
  Master master_;
  std::list<Caller> callers_;
  Time next_sweep_;
};

}  // namespace relan::babo
