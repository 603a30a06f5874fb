#pragma once

#include <list>

#include "apps/relay/server/server.h"
#include "apps/relay/server/service.h"
#include "games/babo/server/game.h"
#include "games/babo/server/reporter.h"

namespace relan::babo {

// Serves the Babo Violent games at /bv2/ID and /bv2/port/PORT, and the master server (game list) at /master.
class GameHost final : public server::PathService {
 public:
  // Maximum age of a connection to the master. With `accepts_rows`, each game report restarts the timer.
  static constexpr Duration kMasterTimeout = std::chrono::seconds(60);
  // Per connection. Each reply is up to 140 KB.
  static constexpr size_t kMaxListRequests = 8;

  struct Setup {
    MapList maps;
    std::function<GameEnvironment(const std::string& id)> environment;  // make_game() adds maps and bans
    HostedGame::PacketObserver observer;
    std::function<void(const std::string&)> log;
    size_t max_games = 0;
    std::optional<uint16_t> master_port;
    bool accepts_rows = false;  // other servers may add their games ("rows") to the list
  };

  GameHost(os::EventLoop& loop, Setup initial)
      : setup(std::move(initial)), loop_(loop), master_([this] { return rows(); }, setup.accepts_rows) {}

  // Call before any other method.
  void attach(server::Server& server) { server_ = &server; }
  // Creates a game to start and pass to add(). HostedGame is immovable, so the result is a one-element list.
  std::list<HostedGame> make_game(const std::string& id);
  void add(std::list<HostedGame> made);
  HostedGame* find(std::string_view id);  // may return null
  void remove(HostedGame& game);          // does not close the game's port
  // Opens the master's port. Only the first call has an effect.
  void open_master();
  void kick_banned();
  [[nodiscard]] size_t player_count();

  [[nodiscard]] bool serves(std::string_view path) const override;
  void adopt(server::PendingUpgrade pending, std::optional<server::HttpRefusal> refusal) override;

  void run_once() override;
  [[nodiscard]] Time next_deadline() const override;
  void shut_down() override;
  [[nodiscard]] bool idle() const override { return !reporter || reporter->is_idle(); }
  [[nodiscard]] Drops drops() const;

  const Setup setup;
  Histogram frame_time;
  Drops other_drops;  // from removed games and from the packet log
  std::list<HostedGame> games;
  std::optional<MasterReporter> reporter;

 private:
  // A connection to the master, or a refused connection that is closing.
  struct MasterClient {
    std::unique_ptr<ClientSocket> socket;
    Time deadline;
    size_t requests = 0;  // for the game list
  };

  std::vector<ServerRow> rows();
  void answer(MasterClient& client, const NetFrame& packet);

  os::EventLoop& loop_;
  server::Server* server_ = nullptr;
  bool has_master_port_ = false;
  Bytes buffer_ = Bytes(32 * kKiB);
  Master master_;
  std::list<MasterClient> clients_;
  Time next_sweep_;
};

}  // namespace relan::babo
