#include "games/babo/server/host.h"

#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds(100);

bool is_at(const HostedGame& game, std::string_view path) {
  return game.world.is_running() &&
         (path == "bv2/" + game.id || (game.port != 0 && path == "bv2/port/" + std::to_string(game.port)));
}

}  // namespace

std::list<HostedGame> GameHost::make_game(const std::string& id) {
  GameEnvironment environment = setup.environment(id);
  environment.maps = setup.maps;
  environment.is_banned_mac = [this](const std::string& mac) { return server_->bans().has_mac(mac); };
  std::list<HostedGame> one;
  one.emplace_back(id, std::move(environment), setup.observer, loop_.now());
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
              std::to_string(server_->open_port(*setup.master_port, "master")));
  } catch (const std::system_error& error) {
    setup.log("the master is only at /master: port " + std::to_string(*setup.master_port) + ": " +
              error.code().message() + ". Choose another with --master-port");
  }
}

void GameHost::kick_banned() {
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

bool GameHost::serves(std::string_view path) const {
  return path == "master" ||
         std::ranges::any_of(games, [&](const HostedGame& game) { return is_at(game, path); });
}

void GameHost::adopt(server::PendingUpgrade pending, std::optional<server::HttpRefusal> refusal) {
  const auto game =
      std::ranges::find_if(games, [&](const HostedGame& one) { return is_at(one, pending.request.room); });
  auto socket = std::make_unique<ClientSocket>(server_->main_thread(), std::move(pending), buffer_);
  if (!refusal && game != games.end()) return game->adopt(std::move(socket));
  MasterClient& client = clients_.emplace_back(MasterClient{std::move(socket), loop_.now() + kMasterTimeout});
  if (refusal) return client.socket->refuse(server::refusal_response(*refusal));
  client.socket->accept([this, &client](const NetFrame& packet) { answer(client, packet); });
}

void GameHost::answer(MasterClient& client, const NetFrame& packet) {
  if (packet.id == kListRequest && ++client.requests > kMaxListRequests)
    return client.socket->close(websocket::CloseCode::kPolicy);
  if (packet.id == kListRow && setup.accepts_rows) client.deadline = loop_.now() + kMasterTimeout;
  for (const GameMessage& message : master_.handle(client.socket->address().ipv4(), packet, loop_.now()))
    client.socket->send({message.id(), 0, message.view()});
  client.socket->flush();
}

// Lists only games with their own port, because a list entry holds an address and a port, but no path.
std::vector<ServerRow> GameHost::rows() {
  std::vector<ServerRow> all;
  for (HostedGame& game : games) {
    if (!game.world.is_running() || !game.world.vars.game_public || game.port == 0) continue;
    all.emplace_back(ServerRow::of(game.world)).port = game.port;
  }
  return all;
}

void GameHost::run_once() {
  const Time now = loop_.now();
  for (HostedGame& game : games) game.run(now, frame_time);
  if (reporter) reporter->run([this] { return rows(); }, now);
  if (now < next_sweep_) return;
  next_sweep_ = now + kSweepInterval;
  std::erase_if(clients_, [&](const MasterClient& client) {
    if (now >= client.deadline) client.socket->close();
    client.socket->flush();
    return client.socket->is_over();
  });
}

Time GameHost::next_deadline() const {
  Time next =
      std::min(clients_.empty() ? kNever : next_sweep_, reporter ? reporter->next_deadline() : kNever);
  for (const HostedGame& game : games) next = std::min(next, game.next_deadline());
  return next;
}

void GameHost::shut_down() {
  for (HostedGame& game : games) stop_game(game.world);
  for (const MasterClient& client : clients_) client.socket->close(websocket::CloseCode::kGoingAway);
  if (reporter) reporter->finish();
}

Drops GameHost::drops() const {
  Drops all = other_drops;
  all += master_.drops();
  for (const HostedGame& game : games) all += game.world.drops;
  return all;
}

}  // namespace relan::babo
