#pragma once

#include "apps/relay/admin/api.h"
#include "games/babo/admin/game_settings.h"
#include "games/babo/server/host.h"

namespace relan::babo {

using admin::AuditEntry;

// Manages the games for the admin API, both those in the database ("stored") and those from the command line.
// A change is stored before the call returns. Failures throw ApiError. On a full disk, only create() and
// replace() are refused: other changes take effect, and wait in the store.
class GameRegistry {
 public:
  using Action = std::function<void(HostedGame&)>;

  GameRegistry(const admin::ServerContext& context, admin::AdminStore& store, GameHost& host)
      : context_(context), store_(store), host_(host) {}

  // Starts the stored games. A game that fails to start stays stored, and is listed with the error.
  void start_stored();

  [[nodiscard]] bool has_stored() const { return !stored_.empty(); }
  // The maps never change, so any thread may read them.
  [[nodiscard]] const MapList& maps() const { return host_.setup.maps; }
  json::array list();
  json::object view(const std::string& id);

  // Returns the new game's id. `who` names the admin, for the audit log. A temporary game can be changed
  // like a stored one, but ends with this process.
  std::string create(const GameSettings& settings, const std::string& who, bool is_temporary = false);
  // If a game's stored settings cannot be read, settings() throws, and settings_or_blank() gives defaults.
  GameSettings settings(const std::string& id);
  GameSettings settings_or_blank(const std::string& id);
  // Restarts the game with new settings, and returns its view.
  json::object replace(const std::string& id, const GameSettings& settings, const AuditEntry& audit);
  void restart(const std::string& id, const AuditEntry& audit);
  void remove(const std::string& id, const AuditEntry& audit);

  // inspect() and change() run `action` on the server's thread.
  void inspect(const std::string& id, const Action& action);
  // Unless `action` throws, then writes `audit` and saves the game. `action` may fill in `audit`.
  // Returns {"output": the lines that the game printed}.
  json::object change(const std::string& id, const AuditEntry& audit, const Action& action);

  // Stores the settings that console commands and votes have changed.
  void save();

 private:
  struct Entry : admin::StoredGame {
    std::string error;          // why the game is not running; empty if it is
    bool is_temporary = false;  // never written to the database
  };

  Entry* find(const std::string& id);
  Entry& stored(const std::string& id);  // throws 409 for a game that is not stored, 404 for an unknown id
  // Starts or replaces the entry's game, and stores it. Stores nothing if `audit` is null.
  void launch(Entry& entry, const GameSettings& settings, const AuditEntry* audit);
  void warn_if_temporary(const std::string& id, json::object& answer);
  std::vector<admin::StoredGame> unsaved_games();
  void write(const admin::StoreChanges& changes);  // also updates `stored_`
  // Starts the game. Returns whether a port was opened.
  bool prepare(HostedGame& game, const GameSettings& settings);
  // Stops the game if it is running, and closes its port unless that is `kept_port`.
  void stop(const std::string& id, uint16_t kept_port = 0);

  const admin::ServerContext& context_;
  admin::AdminStore& store_;
  GameHost& host_;
  std::vector<Entry> stored_;
};

// Returns the API routes for games (game_routes.cpp).
std::vector<admin::ApiRoute> game_routes(GameRegistry& games);

// JSON views of a running game (game_views.cpp). Call these on the server's thread.
json::object view_of(HostedGame& game);  // has the members `settings`, `status` and `players`
json::array variables_of(const HostedGame& game);
json::array log_of(const HostedGame& game, uint64_t since);  // the lines numbered above `since`
// Returns an id that no other connection has, in any game and at any time.
std::string connection_id(const HostedGame& game, const Player& player);
// Returns a player's text as UTF-8, without colour codes.
std::string shown(std::string_view text);

}  // namespace relan::babo
