#include "apps/ui/views.h"

#include "apps/launcher/common/program_name.h"
#include "apps/launcher/common/window_service.h"
#include "apps/ui/desktop.h"

namespace relan::ui {
namespace {

namespace json = boost::json;

json::object played_view(std::string_view title, std::string_view role, const Catalog::Entry* own,
                         bool differs) {
  return {
      {"title", title}, {"role", role}, {"game", own != nullptr ? own->handle : ""}, {"differs", differs}};
}

// A member without a window has only the names of its programs.
json::array games_of_member(const json::object& member, const Catalog& catalog) {
  json::array games;
  for (const json::value& element : member.at("games").as_array()) {
    const players::Game game = launcher::game_from_json(element);
    const Catalog::Entry* own = catalog.match(game);
    const bool is_comparable =
        own != nullptr && (own->game.kind == library::Kind::kSteam) == game.key.starts_with("steam:");
    const std::string version = is_comparable ? catalog.version_of(*own) : "";
    games.push_back(played_view(game.title, name(game.role), own,
                                !version.empty() && !game.version.empty() && version != game.version));
  }
  if (!games.empty()) return games;
  for (const std::string& program : launcher::texts_in(member, "running")) {
    // A window's other programs are no offer, because one may be the server of a game that is still starting.
    const bool is_offer =
        !launcher::flag_in(member, "has_window") || program.starts_with(launcher::kSteamProgram);
    const Catalog::Entry* own = catalog.match_program(program);
    games.push_back(played_view(own != nullptr ? own->game.title : program, "unknown",
                                is_offer ? own : nullptr, /*differs=*/false));
  }
  return games;
}

json::object pick(const json::object& from, std::initializer_list<std::string_view> keys) {
  json::object picked;
  for (const std::string_view key : keys) picked[key] = from.at(key);
  return picked;
}

// Linux's programs have no fixed extension.
bool may_be_game(const std::filesystem::directory_entry& file) {
  std::error_code error;
  const bool is_executable =
      (file.status(error).permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms::none;
  const std::string extension = library::text_of_path(file.path().extension());
  return list_contains(".exe,.com,.bat", extension) ||
         (!kIsWindows && (is_executable || list_contains(".sh,.appimage,.x86,.x86_64", extension)));
}

}  // namespace

json::array library_view(const Catalog& catalog) {
  json::array games;
  for (const Catalog::Entry& entry : catalog.entries()) {
    const library::Game& game = entry.game;
    const bool has_steam_option = game.steam_options.find(" run ") != std::string::npos &&
                                  game.steam_options.find("relan") != std::string::npos;
    games.push_back(json::object{{"handle", entry.handle},
                                 {"title", game.title},
                                 {"source", game.source},
                                 {"kind", name(game.kind)},
                                 {"program", game.program},
                                 {"arguments", typed_arguments(game)},
                                 {"folder", game.folder},
                                 {"has_profile", entry.profile.has_value()},
                                 {"joins_directly", entry.profile && !entry.profile->join.empty()},
                                 {"is_added", entry.is_added},
                                 {"is_edited", entry.is_edited},
                                 {"has_steam_option", has_steam_option},
                                 {"played", entry.played}});
  }
  return games;
}

json::object room_view(const json::object& report, const Catalog& catalog) {
  json::object room =
      pick(report, {"name", "address", "invite", "encrypted", "room_name", "host", "failure"});
  json::array& running = room["running"].emplace_array();
  for (const std::string& program : launcher::texts_in(report, "running")) {
    const Catalog::Entry* own = catalog.match_program(program);
    running.emplace_back(own != nullptr ? own->game.title : program);
  }
  room["is_up"] = report.at("relay").at("up");
  json::array& members = room["members"].emplace_array();
  for (const json::value& element : report.at("members").as_array()) {
    json::object member = pick(
        element.as_object(), {"name", "host_name", "address", "away", "path", "round_trip_us", "reads_chat"});
    member["games"] = games_of_member(element.as_object(), catalog);
    members.push_back(std::move(member));
  }
  return room;
}

json::object running_view(const RunningGame& game) {
  return {{"game", game.handle()},
          {"title", game.description().title},
          {"role", name(game.description().role)},
          {"note", game.plan().note},
          {"can_stop", !game.is_stopping() && !(game.uses_steam() && game.has_started())},
          {"state", game.is_stopping()   ? "stopping"
                    : game.has_started() ? "running"
                                         : "starting"}};
}

json::object folder_view(const std::string& folder) {
  using library::text_of_path;
  std::error_code error;
  json::array places;
  for (const std::filesystem::path& place : browsing_places()) {
    if (library::is_folder(place)) places.emplace_back(text_of_path(place));
  }
  std::filesystem::path path =
      library::path_of(folder.empty() && !places.empty() ? places.front().as_string().c_str() : folder)
          .lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (path.is_absolute() && library::is_file(path)) return {{"file", text_of_path(path)}};
  std::filesystem::directory_iterator file(path, error);
  if (error || !path.is_absolute())
    throw std::runtime_error("cannot open the folder " + folder +
                             ". Check its path, and that you may read it.");
  json::array entries;
  size_t left = 50 * kMaxListedFiles;  // bounds the time that a huge folder takes
  for (; !error && file != decltype(file)() && entries.size() < kMaxListedFiles && left > 0;
       file.increment(error), --left) {
    std::error_code ignored;
    const bool is_folder = file->is_directory(ignored);
    const std::string name = text_of_path(file->path().filename());
    if (name.starts_with('.') || !(is_folder || (file->is_regular_file(ignored) && may_be_game(*file))))
      continue;
    entries.push_back(
        json::object{{"name", name}, {"path", text_of_path(file->path())}, {"is_folder", is_folder}});
  }
  return {{"path", text_of_path(path)},
          {"parent", path.has_relative_path() ? text_of_path(path.parent_path()) : ""},
          {"places", std::move(places)},
          {"is_cut", file != decltype(file)()},
          {"entries", std::move(entries)}};
}

}  // namespace relan::ui
