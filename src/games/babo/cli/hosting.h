// The Babo Violent side of "relan serve" and "relan babo serve".
#pragma once

#include "apps/cli/arguments.h"
#include "apps/relay/server/log.h"
#include "apps/relay/server/server.h"
#include "games/babo/server/host.h"
#include "platform/os/spool.h"

namespace relan::cli {

struct BaboOptions {
  [[nodiscard]] bool has_anything() const { return is_asked_for || !scripts.empty() || takes_rows; }

  bool is_asked_for = false;  // by the command's name
  Words scripts;              // one for each game
  Words commands;             // for all games
  std::optional<std::string> maps;
  std::optional<uint16_t> port;
  size_t max_games = 64;
  std::optional<uint16_t> master_port = babo::kMasterPort;
  std::optional<link::Url> other_master;
  std::optional<std::string> netlog;
  std::optional<uint32_t> seed;
  bool takes_rows = false;
};

// Failures throw. Destroy it before the server that its host is given to.
class BaboHosting {
 public:
  BaboHosting(os::EventLoop& loop, const BaboOptions& options, server::Log& log);

  // Starts the scripts' games, and opens their ports and the master's. A game that fails leaves the others
  // running.
  void start(server::Server& server);
  // The console: each line of standard input is a command, for all games or after "@ID" for one.
  void read_console();

  std::optional<server::BaboHost> host;

 private:
  void add_game(const std::string& id, const std::string& script, std::optional<uint16_t> port,
                server::Server& server);
  babo::Surroundings surroundings_for(const std::string& id);
  server::BaboGame::Tap make_tap();
  void run_line(std::string_view line);

  const BaboOptions& options_;
  server::Log& log_;
  std::optional<os::Spool> netlog_;
  os::Watch console_;
  std::string typed_;
};

}  // namespace relan::cli
