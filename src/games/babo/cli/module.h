// Registers Babo Violent with "relan serve".
#pragma once

#include "apps/cli/arguments.h"
#include "games/babo/admin/game_registry.h"
#include "platform/os/spool.h"

namespace relan::babo {

struct BaboOptions {
  [[nodiscard]] bool wants_host() const { return is_babo_serve || !scripts.empty() || accepts_rows; }

  bool is_babo_serve = false;       // the command is "relan babo serve"
  cli::Words scripts;               // files of console commands, one for each game
  cli::Words commands;              // console commands to run before each game's script
  std::optional<std::string> maps;  // a folder; without one, the built-in maps
  std::optional<uint16_t> port;     // the first game's; later games count up
  size_t max_games = 64;
  std::optional<uint16_t> master_port = kMasterPort;
  std::optional<link::Url> other_master;  // --report-to: a remote master server (game list)
  std::optional<std::string> netlog;      // a file that logs every packet
  std::optional<uint32_t> seed;
  bool accepts_rows = false;  // --master-register: other servers may add their games to this server's list
  std::optional<GameSettings> first_game;  // with --data, created only if no game is stored
  bool has_data = false;                   // --data is given
};

// Creates the GameHost only if the options ask for a game or a game list, or if the admin database is in use.
class BaboModule final : public admin::GameModule {
 public:
  explicit BaboModule(BaboOptions options = {}) : options_(std::move(options)) {}

  std::vector<server::ServeSetting> settings() override;
  server::SettingValues read_legacy_environment(server::ServerOptions& options) override;
  void finish_settings(admin::AdminOptions& options) override;
  void import_state(const std::filesystem::path& folder, admin::StoreChanges& changes) override;
  server::PathService* open(os::EventLoop& loop, server::ServerLog& log, bool has_store) override;
  // Starts the scripts' games, and listens on their ports and the game list's. A game that fails is skipped.
  void start(server::Server& server) override;
  std::vector<admin::ApiRoute> start_admin(const admin::ServerContext& context,
                                           admin::AdminStore& store) override;
  void save() override { registry_->save(); }
  void enforce_bans() override { host_->kick_banned(); }
  void add_to(admin::GameTotals& totals) override;
  [[nodiscard]] std::span<const server::EmbeddedFile> pages() const override;

 private:
  HostedGame::PacketObserver open_netlog(const std::string& path);
  void add_game(const std::string& id, const std::string& script, std::optional<uint16_t> port,
                server::Server& server);
  void start_first_game();
  GameEnvironment environment_for(const std::string& id);
  // Runs each line of standard input as a console command, in all games or, after "@ID", in one.
  void read_console();
  void run_line(std::string_view line);

  BaboOptions options_;
  server::ServerLog* log_ = nullptr;
  std::optional<os::Spool> netlog_;
  std::unique_ptr<GameHost> host_;
  std::unique_ptr<GameRegistry> registry_;
  std::unique_ptr<os::Watch> console_;
  std::string typed_;  // the incomplete line of standard input
};

}  // namespace relan::babo
