#include "apps/ui/room_visit.h"

#include "apps/launcher/common/program_name.h"
#include "apps/launcher/common/window_service.h"
#include "apps/ui/desktop.h"
#include "apps/ui/views.h"

namespace relan::ui {

RoomVisit::RoomVisit(const std::shared_ptr<MainLoop>& main, const cli::Words& words, const std::string& token,
                     std::filesystem::path folder, Handlers handlers)
    : main_(main),
      folder_(std::move(folder)),
      handlers_(std::move(handlers)),
      is_hosting_(words.front() == "host"),
      process_(main, words, token,
               {std::bind_front(&RoomVisit::add_notice, this), std::bind_front(&RoomVisit::add_line, this),
                handlers_.changed}) {}

void RoomVisit::add_notice(const std::string& text) { add_line({{"event", "notice"}, {"text", text}}); }

void RoomVisit::add_line(boost::json::object line) {
  line["number"] = ++last_line_;
  line["time"] = std::time(nullptr);
  if (log_.size() == kMaxLog) log_.erase(log_.begin());
  log_.push_back(std::move(line));
  handlers_.changed();
}

// The host's address is taken from our own list of members, whatever the page has sent.
Match RoomVisit::match_for(players::Role role, const std::string& host) const {
  const boost::json::object& report = process_.report();
  const boost::json::array& members = report.at("members").as_array();
  const bool is_member =
      std::ranges::any_of(members, [&](const auto& member) { return member.at("address") == host.c_str(); });
  if (role == players::Role::kGuest && !is_member) throw std::runtime_error("that player has left the room.");
  return {role, role == players::Role::kGuest ? host : launcher::text_in(report, "address"),
          launcher::text_in(report, "host_name"), std::max<size_t>(members.size() + 1, 2)};
}

std::filesystem::path RoomVisit::free_files() const {
  for (size_t number = 1;; ++number) {
    std::filesystem::path files = folder_ / ("game-" + std::to_string(number));
    if (std::ranges::count(games_, files, &RunningGame::files) == 0) return files;
  }
}

void RoomVisit::play(const Catalog& catalog, const Catalog::Entry& entry, players::Role role,
                     const std::string& host, const std::string& dosbox) {
  const library::Game& game = entry.game;
  if (process_.state() != RoomProcess::State::kInRoom) throw std::runtime_error("host or join a room first.");
  if (games_.size() == players::Games::kMaxGames)
    throw std::runtime_error("too many games are running. Stop one first.");
  for (const auto& running : games_) {
    if (running->handle() == entry.handle) throw std::runtime_error(game.title + " is already running.");
    if (game.kind == library::Kind::kDos && running->plan().dos_commands)
      throw std::runtime_error("only one DOS game can run at a time. Stop " + running->description().title +
                               " first.");
  }
  const bool uses_steam = game.kind == library::Kind::kSteam;
  const Match match = match_for(role, host);
  LaunchPlan plan = uses_steam ? LaunchPlan() : plan_launch(entry, match, dosbox);
  if (uses_steam && !open_link("steam://rungameid/" + game.steam_id, main_))
    throw std::runtime_error("relan cannot ask Steam to start " + game.title + ". Start the game in Steam.");
  std::error_code ignored;  // the game's start reports a missing folder
  std::filesystem::create_directories(folder_, ignored);
  const players::Game description{entry.key, game.title, catalog.version_of(entry), plan.role};
  const auto warn = [this](const std::string& line) {
    add_notice(line.starts_with("hint: ") ? line : "warning: " + line);
  };
  const auto started = std::make_shared<RunningGame>(
      RunningGame::Context{main_, process_, free_files(), handlers_.changed, warn}, entry.handle, description,
      std::move(plan));
  games_.push_back(started);
  uses_steam ? started->await_steam(game.steam_id, os::clock_now()) : started->start();
}

void RoomVisit::stop(std::string_view handle) {
  for (const auto& game : games_) {
    if (game->handle() == handle) game->stop();
  }
}

void RoomVisit::leave() {
  for (const auto& game : games_) game->stop();
  process_.leave();
}

// A game is announced once it has started, so that a friend who joins at once finds its server.
void RoomVisit::announce_games() {
  boost::json::array games;
  boost::json::array programs;
  for (const auto& game : games_) {
    if (!game->has_started() || game->is_stopping()) continue;
    games.push_back(launcher::game_to_json(game->description()));
    programs.emplace_back(launcher::program_name(game->plan().game.words));
  }
  const boost::json::object request{{"do", "games"}, {"games", games}, {"programs", programs}};
  if (request == announced_ || process_.state() != RoomProcess::State::kInRoom) return;
  announced_ = request;
  process_.ask(request);
}

void RoomVisit::run(Time now, bool is_watched) {
  for (auto game = games_.begin(); game != games_.end();) {
    if (process_.state() == RoomProcess::State::kEnded) (*game)->stop();
    (*game)->run(now);
    if (const auto crash = (*game)->take_failure()) handlers_.game_failed(*crash);
    game = (*game)->has_ended() ? games_.erase(game) : std::next(game);
  }
  announce_games();
  // After the room is lost, a game goes on without it.
  const std::string failure = launcher::text_in(process_.report(), "failure");
  if (!failure.empty() && games_.empty() && launcher::texts_in(process_.report(), "running").empty())
    process_.leave(failure);
  process_.run(now, is_watched);
}

Time RoomVisit::next_deadline() const {
  Time next = process_.next_deadline();
  for (const auto& game : games_) next = std::min(next, game->next_deadline());
  return next;
}

boost::json::object RoomVisit::view(const Catalog& catalog) const {
  using State = RoomProcess::State;
  const State state = process_.state();
  boost::json::object room =
      state == State::kInRoom ? room_view(process_.report(), catalog) : boost::json::object();
  room["state"] = state == State::kInRoom       ? "open"
                  : state != State::kConnecting ? "leaving"
                  : is_hosting_                 ? "hosting"
                                                : "joining";
  boost::json::array& games = room["games"].emplace_array();
  for (const auto& game : games_) games.push_back(running_view(*game));
  return room;
}

}  // namespace relan::ui
