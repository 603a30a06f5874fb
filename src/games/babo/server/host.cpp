#include "games/babo/server/host.h"

#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds(100);

}  // namespace

std::list<HostedGame> GameHost::make_game(const std::string& id) {
  Surroundings around = setup.surroundings(id);
  around.maps = setup.maps;
  around.is_banned_mac = [this](const std::string& mac) { return server_->bans().has_mac(mac); };
  std::list<HostedGame> one;
  one.emplace_back(id, std::move(around), setup.tap, loop_.now());
  return one;
}

void GameHost::add(std::list<HostedGame> made) {
  const HostedGame& game = made.front();
  setup.log("babo " + game.id + ": playing " + printable(game.world.map->name) + " at /bv2/" + game.id +
            (game.port == 0 ? "" : ", and on port " + std::to_string(game.port)));
  games.splice(games.end(), made);
  open_master();
}

HostedGame* GameHost::find(std::string_view id) {
  const auto game = std::ranges::find(games, id, &HostedGame::id);
  return game == games.end() ? nullptr : &*game;
}

void GameHost::remove(HostedGame& game) {
  game.stop();
  other_drops += game.world.drops;
  games.remove_if([&](const HostedGame& one) { return &one == &game; });
}

void GameHost::open_master() {
  if (!setup.master_port || std::exchange(has_master_port_, true)) return;
  try {
    setup.log("the master is at /master, and on port " +
              std::to_string(server_->open_door(*setup.master_port, "master")));
  } catch (const std::system_error& error) {
    setup.log("the master is only at /master: port " + std::to_string(*setup.master_port) + ": " +
              error.code().message() + ". Choose another with --master-port");
  }
}

void GameHost::remove_players() {
  for (HostedGame& game : games) {
    for (Player& player : game.world.players()) {
      const auto address = os::SocketAddress::parse(player.address);
      if (server_->bans().has_mac(player.mac) || (address && server_->bans().has(*address)))
        remove_player(game.world, player, "is banned");
    }
  }
}

size_t GameHost::player_count() {
  size_t count = 0;
  for (HostedGame& game : games) count += static_cast<size_t>(std::ranges::distance(game.world.players()));
  return count;
}

bool GameHost::is_at(const HostedGame& game, std::string_view path) {
  return game.world.is_running() &&
         (path == "bv2/" + game.id || (game.port != 0 && path == "bv2/port/" + std::to_string(game.port)));
}

bool GameHost::serves(std::string_view path) const {
  return path == "master" ||
         std::ranges::any_of(games, [&](const HostedGame& game) { return is_at(game, path); });
}

void GameHost::adopt(server::Arrival arrival, std::optional<server::Refusal> refusal) {
  const auto game =
      std::ranges::find_if(games, [&](const HostedGame& one) { return is_at(one, arrival.request.room); });
  auto line = std::make_unique<ClientSocket>(loop_, std::move(arrival), buffer_);
  if (!refusal && game != games.end()) return game->adopt(std::move(line));
  Caller& caller = callers_.emplace_back(Caller{std::move(line), loop_.now() + kMasterPatience});
  if (refusal) return caller.line->refuse(server::refusal_response(*refusal));
  caller.line->accept([this, &caller](const Packet& packet) { answer(caller, packet); });
}

void GameHost::answer(Caller& caller, const Packet& packet) {
  if (packet.id == kListRequest && ++caller.requests > kMaxListRequests)
    return caller.line->close(websocket::CloseCode::kPolicy);
  if (packet.id == kListRow && setup.takes_rows) caller.deadline = loop_.now() + kMasterPatience;
  for (const Message& message : master_.handle(caller.line->client().ipv4(), packet, loop_.now()))
    caller.line->send({message.id(), 0, message.view()});
  caller.line->flush();
}

// A client can join only at a port.
std::vector<Row> GameHost::rows() {
  std::vector<Row> all;
  for (HostedGame& game : games) {
    if (!game.world.is_running() || !game.world.vars.game_public || game.port == 0) continue;
    all.emplace_back(Row::of(game.world)).port = game.port;
  }
  return all;
}

void GameHost::run_once() {
  const Time now = loop_.now();
  for (HostedGame& game : games) game.run(now, frame_time);
  if (reporter) reporter->run([this] { return rows(); }, now);
  if (now < next_sweep_) return;
  next_sweep_ = now + kSweepInterval;
  std::erase_if(callers_, [&](const Caller& caller) {
    if (now >= caller.deadline) caller.line->close();
    caller.line->flush();
    return caller.line->is_over();
  });
}

Time GameHost::next_deadline() const {
  Time next =
      std::min(callers_.empty() ? kNever : next_sweep_, reporter ? reporter->next_deadline() : kNever);
  for (const HostedGame& game : games) next = std::min(next, game.next_deadline());
  return next;
}

void GameHost::shut_down() {
  for (HostedGame& game : games) stop_game(game.world);
  for (const Caller& caller : callers_) caller.line->close(websocket::CloseCode::kGoingAway);
  if (reporter) reporter->finish();
}

Drops GameHost::drops() const {
  Drops all = other_drops;
  all += master_.drops();
  for (const HostedGame& game : games) all += game.world.drops;
  return all;
}

}  // namespace relan::babo
