#pragma once

#include "apps/relay/admin/game_settings.h"
#include "apps/relay/admin/node.h"
#include "apps/relay/admin/store.h"

namespace relan::admin {

// The games that the operator runs: those of the store, and those that scripts set up. A change is stored
// before it is reported done. Failures throw Failure.
class Games {
 public:
  using Action = std::function<void(server::BaboGame&)>;

  // Starts those of the store. One that fails stays stored, and is listed with the reason.
  Games(const Node& node, Store& store);

  [[nodiscard]] bool has_stored() const { return !stored_.empty(); }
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
  struct Entry : StoredGame {
    std::string error;  // why it does not run
  };

  Entry* find(const std::string& id);
  Entry& stored(const std::string& id);
  // With no `audit`, it stores nothing.
  void launch(Entry& entry, const GameSettings& settings, const AuditEntry* audit);
  // Gives whether it opened a port.
  bool prepare(server::BaboGame& game, const GameSettings& settings);

  const Node& node_;
  Store& store_;
  std::vector<Entry> stored_;
};

}  // namespace relan::admin
