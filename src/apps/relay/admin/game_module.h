// The interface through which a title, such as Babo Violent, registers with "relan serve". src/main lists the
// titles. Each has one GameModule. A "game" is one running instance of a title.
#pragma once

#include <filesystem>
#include <thread>

#include "apps/relay/admin/options.h"
#include "apps/relay/server/log.h"
#include "apps/relay/server/server.h"
#include "apps/relay/server/setting.h"
#include "platform/os/task_queue.h"

namespace relan::admin {

struct ApiRoute;
struct StoreChanges;
class AdminStore;
class GameModule;
using GameModules = std::vector<std::unique_ptr<GameModule>>;

// The admin thread's access to the running server. Outside call(), use only `log` and server.bans().
struct ServerContext {
  // Runs `task` on the server's thread, waits, and returns its result or rethrows its exception.
  template <typename Task>
  auto call(Task task) const {
    return std::this_thread::get_id() == thread ? task() : tasks.call(std::move(task));
  }

  os::TaskQueue& tasks;
  server::Server& server;
  const GameModules& games;  // one for each title
  server::ServerLog& log;
  std::thread::id thread = std::this_thread::get_id();  // the server's thread
};

// Figures of all hosted games, for /metrics, the admin page's overview and the log.
struct GameTotals {
  struct DropCount {
    std::string_view part;  // the title, as the "part" label of relan_drops_total
    std::string_view reason;
    uint64_t count = 0;
  };

  std::string titles;  // each module's title, followed by a space
  size_t games = 0;    // running games, of all titles
  size_t players = 0;
  Histogram frame_time;
  std::vector<DropCount> drops;
};

// Methods run on the server's thread, unless noted. The module is destroyed before the Server and the loop.
class GameModule : NonCopyable {
 public:
  virtual ~GameModule() = default;

  // Start-up calls these once each, in this order. Failures throw.

  // Returns the module's settings, which --help lists after the relay's.
  virtual std::vector<server::ServeSetting> settings() = 0;
  // Reads the environment variables of the third-party server that this module replaces. RELAN_ variables and
  // flags override them.
  virtual server::SettingValues read_legacy_environment(server::ServerOptions& options) = 0;
  // Checks the settings together. Sets `options.needs_store` if they need the store (the database relan.db).
  virtual void finish_settings(AdminOptions& options) = 0;
  // Adds the third-party server's state files in `folder` to `changes`. Called only for a new relan.db.
  virtual void import_state(const std::filesystem::path& folder, StoreChanges& changes) = 0;
  // Returns the module's own service for its WebSocket URL paths, or null if the title is unused.
  virtual server::PathService* open(os::EventLoop& loop, server::ServerLog& log, bool has_store) = 0;
  // Starts the games that the settings describe. The server is listening.
  virtual void start(server::Server& server) = 0;
  // Starts the stored games and returns the module's API routes. Called only if there is a store.
  virtual std::vector<ApiRoute> start_admin(const ServerContext& context, AdminStore& store) = 0;

  // Writes changed state to the store. Called each second on the admin thread, and at exit.
  virtual void save() = 0;
  // Disconnects the players that the server's ban list matches. Called only if there is a store.
  virtual void enforce_bans() = 0;
  virtual void add_to(GameTotals& totals) = 0;
  // Returns the JavaScript files that the module adds to the admin page.
  [[nodiscard]] virtual std::span<const server::EmbeddedFile> pages() const = 0;
};

inline GameTotals totals_of(const GameModules& games) {
  GameTotals totals;
  for (const auto& game : games) game->add_to(totals);
  return totals;
}

}  // namespace relan::admin
