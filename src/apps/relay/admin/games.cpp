#include "apps/relay/admin/games.h"

#include "apps/relay/admin/game_views.h"
#include "core/bytes/text.h"
#include "games/babo/rules/rules.h"
#include "platform/os/random.h"

namespace relan::admin {
namespace {

using server::BaboGame;

Failure no_such_game() { return {404, "there is no such game"}; }

}  // namespace

Games::Games(const Node& node, Store& store) : node_(node), store_(store) {
  for (const StoredGame& game : store.games()) {
    Entry& entry = stored_.emplace_back(Entry{game});
    try {
      if (node.babo.find(game.id) != nullptr)
        throw std::runtime_error("the script for --babo " + game.id +
                                 " has the id of a stored game. Rename it");
      launch(entry, GameSettings::from_stored(game.settings), nullptr);
    } catch (const Failure& failure) {
      entry.error = failure.what();
      node.log.write("babo " + printable(game.id) + ": not started, and still stored: " + entry.error);
    }
  }
}

Games::Entry* Games::find(const std::string& id) {
  const auto entry = std::ranges::find(stored_, id, &Entry::id);
  return entry == stored_.end() ? nullptr : &*entry;
}

Games::Entry& Games::stored(const std::string& id) {
  if (Entry* entry = find(id)) return *entry;
  look(id, [](const BaboGame&) {});
  throw Failure(409, "that game is set up by a script or the command line. Change it there");
}

json::array Games::list() {
  const auto ids = node_.call([&] {
    std::vector<std::string> scripted;
    for (const BaboGame& game : node_.babo.games) {
      if (find(game.id) == nullptr) scripted.push_back(game.id);
    }
    return scripted;
  });
  json::array views;
  for (const std::string& id : ids) views.push_back(view(id));
  for (const Entry& entry : stored_) views.push_back(view(entry.id));
  return views;
}

json::object Games::view(const std::string& id) {
  const Entry* entry = find(id);
  json::object view;
  if (entry != nullptr && !entry->error.empty()) {
    view = {{"settings", settings(id).to_shown()}, {"players", json::array()}, {"error", entry->error}};
  } else {
    look(id, [&](BaboGame& game) { (view = view_of(game))["created"] = timestamp(game.created); });
  }
  view["id"] = id;
  view["stored"] = entry != nullptr;
  if (entry != nullptr) view["created"] = entry->created;
  return view;
}

GameSettings Games::settings(const std::string& id) {
  const Entry& entry = stored(id);
  if (entry.error.empty()) return node_.call([&] { return GameSettings::of(*node_.babo.find(id)); });
  try {
    return GameSettings::from_stored(entry.settings);
  } catch (const Failure&) {
    return {.name = id};
  }
}

std::string Games::create(const GameSettings& settings, const std::string& who) {
  Entry entry{{.created = timestamp()}};
  while (entry.id.empty() || find(entry.id) != nullptr) entry.id = to_hex(os::random_bytes<4>());
  const AuditEntry audit{who, "create", entry.id, settings.name};
  launch(entry, settings, &audit);
  return stored_.emplace_back(entry).id;
}

void Games::replace(const std::string& id, const GameSettings& settings, const AuditEntry& audit) {
  launch(stored(id), settings, &audit);
}

void Games::restart(const std::string& id, const AuditEntry& audit) {
  // What cannot be read must not be replaced by the blanks that are shown for it.
  if (const Entry* entry = find(id))
    return replace(id, entry->error.empty() ? settings(id) : GameSettings::from_stored(entry->settings),
                   audit);
  change(id, audit, [](BaboGame& game) {
    game.stop();
    game.start();
  });
}

// The game that it replaces runs on until the new one is sure.
void Games::launch(Entry& entry, const GameSettings& settings, const AuditEntry* audit) {
  server::BaboHost& host = node_.babo;
  std::list<BaboGame> made;
  StoredGame record = entry;
  const bool has_new_port = node_.call([&] {
    made = host.make_game(entry.id);
    const bool opened = prepare(made.front(), settings);
    record.settings = GameSettings::of(made.front()).to_stored();
    return opened;
  });
  try {
    if (audit != nullptr) store_.write({.games = {record}, .audit = {*audit}});
  } catch (const Failure&) {
    if (has_new_port) node_.call([&] { node_.server.close_door(settings.port); });
    throw;
  }
  entry = {record};
  node_.call([&] {
    if (BaboGame* old = host.find(entry.id)) {
      if (old->port != settings.port) node_.server.close_door(old->port);
      host.remove(*old);
    }
    host.add(std::move(made));
  });
}

bool Games::prepare(BaboGame& game, const GameSettings& settings) {
  server::BaboHost& host = node_.babo;
  const BaboGame* old = host.find(game.id);
  if (node_.server.is_draining())
    throw Failure(503, "the server is shutting down. Try again when it is back");
  if (old == nullptr && host.games.size() >= host.setup.max_games)
    throw Failure(409, "there are too many games. Delete one, or raise --max-games");
  settings.start(game);
  if (settings.port == 0 || (old != nullptr && old->port == settings.port)) return false;
  try {
    node_.server.open_door(settings.port, "bv2/" + game.id);
  } catch (const std::system_error& error) {
    throw Failure(
        409, "port " + std::to_string(settings.port) + ": " + error.code().message() + ". Choose another");
  }
  return true;
}

void Games::remove(const std::string& id, const AuditEntry& audit) {
  store_.write({.removed_games = {stored(id).id}, .audit = {audit}});
  std::erase_if(stored_, [&](const Entry& entry) { return entry.id == id; });
  node_.call([&] {
    if (BaboGame* game = node_.babo.find(id)) {
      node_.server.close_door(game->port);
      node_.babo.remove(*game);
    }
  });
}

void Games::look(const std::string& id, const Action& action) {
  if (const Entry* entry = find(id); entry != nullptr && !entry->error.empty())
    throw Failure(409, "that game does not run: " + entry->error);
  node_.call([&] {
    BaboGame* game = node_.babo.find(id);
    if (game == nullptr) throw no_such_game();
    action(*game);
  });
}

json::array Games::change(const std::string& id, const AuditEntry& audit, const Action& action) {
  look(id, [](const BaboGame&) {});
  store_.write({.audit = {audit}});
  json::array output;
  look(id, [&](BaboGame& game) {
    const uint64_t before = game.last_line();
    action(game);
    for (const json::value& line : log_of(game, before)) output.push_back(line.at("text"));
  });
  save();
  return output;
}

void Games::save() {
  const auto current = node_.call([&] {
    std::vector<std::pair<Entry*, GameSettings>> all;
    for (const BaboGame& game : node_.babo.games) {
      if (Entry* entry = find(game.id)) all.emplace_back(entry, GameSettings::of(game));
    }
    return all;
  });
  for (const auto& [entry, settings] : current) {
    const StoredGame record{entry->id, entry->created, settings.to_stored()};
    if (record.settings == entry->settings) continue;
    store_.write({.games = {record}});
    entry->settings = record.settings;
  }
}

}  // namespace relan::admin
