#pragma once

#include "apps/relay/admin/api.h"
#include "games/babo/admin/game_settings.h"
#include "games/babo/server/host.h"

namespace relan::babo {

using admin::AuditEntry;

// The games that the operator runs: those of the store, and those that scripts set up. A change is stored
// before it is reported done. Failures throw ApiError.
class GameRegistry {
 public:
  using Action = std::function<void(HostedGame&)>;

  // Starts those of the store. One that fails stays stored, and is listed with the reason.
  GameRegistry(const admin::Node& node, admin::Store& store, GameHost& host);

  [[nodiscard]] bool has_stored() const { return !stored_.empty(); }
  // The maps never change, so any thread may read them.
  [[nodiscard]] const Shelf& maps() const { return host_.setup.maps; }
  json::array list();
  json::object view(const std::string& id);

  // Gives its id.
  std::string create(const GameSettings& settings, const std::string& who);
  GameSettings settings(const std::string& id);
  // It starts again with these.
  void replace(const std::string& id, const GameSettings& settings, const AuditEntry& audit);
  void restart(const std::string& id, const AuditEntry& audit);
  void remove(const std::string& id, const AuditEntry& audit);

  // Each runs `action` on the game's thread.
  void look(const std::string& id, const Action& action);
  // It gives what the game printed.
  json::array change(const std::string& id, const AuditEntry& audit, const Action& action);

  // Stores what consoles and votes have changed.
  void save();

 private:
  struct Entry : admin::StoredGame {
    std::string error;  // why it does not run
  };

  Entry* find(const std::string& id);
  Entry& stored(const std::string& id);
  // With no `audit`, it stores nothing.
  void launch(Entry& entry, const GameSettings& settings, const AuditEntry* audit);
  // Gives whether it opened a port.
  bool prepare(HostedGame& game, const GameSettings& settings);

  const admin::Node& node_;
  admin::Store& store_;
  GameHost& host_;
  std::vector<Entry> stored_;
};

// Returns the API routes for games (game_routes.cpp).
std::vector<admin::ApiRoute> game_routes(GameRegistry& games);

// JSON views of a running game (game_views.cpp). Call these on the server's thread.
json::object view_of(HostedGame& game);  // has the members `settings`, `status` and `players`
json::array variables_of(const HostedGame& game);
json::array log_of(const HostedGame& game, uint64_t since);
// Returns a player's text as UTF-8, without colour codes.
std::string shown(std::string_view text);

}  // namespace relan::babo
