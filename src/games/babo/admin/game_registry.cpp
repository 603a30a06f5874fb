#include "games/babo/admin/game_registry.h"

#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::babo {
void GameRegistry::start_stored() {
  for (const admin::StoredGame& game : store_.games()) {
    Entry& entry = stored_.emplace_back(Entry{game});
    try {
      if (host_.find(game.id) != nullptr)
        throw std::runtime_error("the script for --babo " + game.id +
                                 " has the id of a stored game. Rename it");
      launch(entry, GameSettings::from_stored(game.settings), nullptr);
    } catch (const ApiError& failure) {
      entry.error = failure.what();
      context_.log.write("babo " + printable(game.id) + ": not started, and still stored: " + entry.error);
    }
  }
}

GameRegistry::Entry* GameRegistry::find(const std::string& id) {
  const auto entry = std::ranges::find(stored_, id, &Entry::id);
  return entry == stored_.end() ? nullptr : &*entry;
}

GameRegistry::Entry& GameRegistry::stored(const std::string& id) {
  if (Entry* entry = find(id)) return *entry;
  inspect(id, [](const HostedGame&) {});  // throws 404 if there is no such game
  throw ApiError(409, "that game is set up by a script or the command line. Change it there");
}

json::array GameRegistry::list() {
  std::vector<std::string> ids;
  context_.call([&] {
    for (const HostedGame& game : host_.games) {
      if (find(game.id) == nullptr) ids.push_back(game.id);
    }
  });
  json::array views;
  for (const std::string& id : ids) views.push_back(view(id));
  for (const Entry& entry : stored_) views.push_back(view(entry.id));
  return views;
}

json::object GameRegistry::view(const std::string& id) {
  const Entry* entry = find(id);
  json::object view;
  if (entry != nullptr && !entry->error.empty()) {
    view = {
        {"settings", settings_or_blank(id).to_shown()}, {"players", json::array()}, {"error", entry->error}};
  } else {
    inspect(id,
            [&](HostedGame& game) { (view = view_of(game))["created"] = admin::timestamp(game.created); });
  }
  view["id"] = id;
  view["stored"] = entry != nullptr && !entry->is_temporary;
  view["editable"] = entry != nullptr;
  if (entry != nullptr) view["created"] = entry->created;
  return view;
}

GameSettings GameRegistry::settings(const std::string& id) {
  const Entry& entry = stored(id);
  if (entry.error.empty()) return context_.call([&] { return GameSettings::of(*host_.find(id)); });
  try {
    return GameSettings::from_stored(entry.settings);
  } catch (const ApiError& failure) {
    throw ApiError(failure.status, std::string("that game's stored settings cannot be read: ") +
                                       failure.what() + ". Replace all of them with PUT, or delete the game");
  }
}

GameSettings GameRegistry::settings_or_blank(const std::string& id) {
  if (stored(id).error.empty()) return settings(id);
  try {
    return settings(id);
  } catch (const ApiError&) {
    return {.name = id};
  }
}

std::string GameRegistry::create(const GameSettings& settings, const std::string& who, bool is_temporary) {
  Entry entry{{.created = admin::timestamp()}, {}, is_temporary};
  while (entry.id.empty() || find(entry.id) != nullptr) entry.id = to_hex(os::random_bytes<4>());
  const AuditEntry audit{who, "create", entry.id, settings.name};
  launch(entry, settings, &audit);
  return stored_.emplace_back(entry).id;
}

json::object GameRegistry::replace(const std::string& id, const GameSettings& settings,
                                   const AuditEntry& audit) {
  launch(stored(id), settings, &audit);
  json::object answer = view(id);
  warn_if_temporary(id, answer);
  return answer;
}

void GameRegistry::restart(const std::string& id, const AuditEntry& audit) {
  if (Entry* entry = find(id)) {
    const std::string saved = entry->settings;
    GameSettings current = settings(id);
    current.first_map.clear();
    launch(*entry, current, nullptr);
    entry->settings = saved;  // so that any difference is stored below
  } else {
    inspect(id, [](HostedGame& game) {
      game.stop();
      game.start();
    });
  }
  write({.games = unsaved_games(), .audit = {audit}});
}

// The old game keeps running until the new one has started and been stored.
void GameRegistry::launch(Entry& entry, const GameSettings& settings, const AuditEntry* audit) {
  std::list<HostedGame> made;
  admin::StoredGame launched = entry;
  bool has_new_port = false;
  context_.call([&] {
    made = host_.make_game(entry.id);
    has_new_port = prepare(made.front(), settings);
    launched.settings = GameSettings::of(made.front()).to_stored();
  });
  try {
    if (audit != nullptr && entry.is_temporary) store_.write({.audit = {*audit}});
    if (audit != nullptr && !entry.is_temporary)
      store_.write_or_refuse({.games = {launched}, .audit = {*audit}});
  } catch (const ApiError&) {
    if (has_new_port) context_.call([&] { context_.server.close_port(settings.port); });
    throw;
  }
  entry = {launched, {}, entry.is_temporary};
  context_.call([&] {
    stop(entry.id, settings.port);
    host_.add(std::move(made));
  });
}

bool GameRegistry::prepare(HostedGame& game, const GameSettings& settings) {
  const HostedGame* old = host_.find(game.id);
  if (context_.server.is_draining())
    throw ApiError(503, "the server is shutting down. Try again when it is back");
  if (old == nullptr && host_.games.size() >= host_.setup.max_games)
    throw ApiError(409, "there are too many games. Delete one, or raise --max-games");
  settings.start(game);
  if (settings.port == 0 || (old != nullptr && old->port == settings.port)) return false;
  try {
    context_.server.open_port(settings.port, "bv2/" + game.id);
  } catch (const std::system_error& error) {
    throw ApiError(
        409, "port " + std::to_string(settings.port) + ": " + error.code().message() + ". Choose another");
  }
  return true;
}

void GameRegistry::remove(const std::string& id, const AuditEntry& audit) {
  store_.write({.removed_games = {stored(id).id}, .audit = {audit}});
  std::erase_if(stored_, [&](const Entry& entry) { return entry.id == id; });
  context_.call([&] { stop(id); });
}

void GameRegistry::stop(const std::string& id, uint16_t kept_port) {
  HostedGame* game = host_.find(id);
  if (game == nullptr) return;
  if (game->port != kept_port) context_.server.close_port(game->port);
  host_.remove(*game);
}

void GameRegistry::inspect(const std::string& id, const Action& action) {
  if (const Entry* entry = find(id); entry != nullptr && !entry->error.empty())
    throw ApiError(409, "that game does not run: " + entry->error);
  context_.call([&] {
    HostedGame* game = host_.find(id);
    if (game == nullptr) throw ApiError(404, "there is no such game");
    action(*game);
  });
}

json::object GameRegistry::change(const std::string& id, const AuditEntry& audit, const Action& action) {
  json::array output;
  bool has_changed = false;
  inspect(id, [&](HostedGame& game) {
    const uint64_t before = game.last_line();
    const std::string old = GameSettings::of(game).to_stored();
    action(game);
    has_changed = GameSettings::of(game).to_stored() != old;
    for (const json::value& line : log_of(game, before)) output.push_back(line.at("text"));
  });
  write({.games = unsaved_games(), .audit = {audit}});
  json::object answer{{"output", std::move(output)}};
  if (has_changed) warn_if_temporary(id, answer);
  return answer;
}

void GameRegistry::warn_if_temporary(const std::string& id, json::object& answer) {
  const Entry* entry = find(id);
  if (entry == nullptr || !entry->is_temporary) return;
  answer["warning"] =
      "the change is in effect but not stored, because this game is made anew from --first-game at every "
      "start. To keep changes, start the server with --data";
}

std::vector<admin::StoredGame> GameRegistry::unsaved_games() {
  std::vector<std::pair<const Entry*, GameSettings>> current;
  context_.call([&] {
    for (const HostedGame& game : host_.games) {
      const Entry* entry = find(game.id);
      if (entry != nullptr && !entry->is_temporary) current.emplace_back(entry, GameSettings::of(game));
    }
  });
  std::vector<admin::StoredGame> unsaved;
  for (const auto& [entry, settings] : current) {
    std::string text = settings.to_stored();
    if (text != entry->settings) unsaved.push_back({entry->id, entry->created, std::move(text)});
  }
  return unsaved;
}

void GameRegistry::write(const admin::StoreChanges& changes) {
  store_.write(changes);
  for (const admin::StoredGame& game : changes.games) stored(game.id).settings = game.settings;
}

void GameRegistry::save() {
  const admin::StoreChanges changes{.games = unsaved_games()};
  if (!changes.games.empty()) write(changes);
}

}  // namespace relan::babo
