#include "games/babo/server/host.h"

#include "games/babo/rules/rules.h"

namespace relan::server {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds(100);

}  // namespace

std::list<BaboGame> BaboHost::make_game(const std::string& id) {
  babo::Surroundings around = setup.surroundings(id);
  around.maps = setup.maps;
  around.is_banned_mac = [this](const std::string& mac) { return server_->bans().has_mac(mac); };
  std::list<BaboGame> one;
  one.emplace_back(id, std::move(around), setup.tap, loop_.now());
  return one;
}

void BaboHost::add(std::list<BaboGame> made) {
  const BaboGame& game = made.front();
  setup.log("babo " + game.id + ": playing " + printable(game.world.map->name) + " at /bv2/" + game.id +
            (game.port == 0 ? "" : ", and on port " + std::to_string(game.port)));
  games.splice(games.end(), made);
  open_master();
}

BaboGame* BaboHost::find(std::string_view id) {
  const auto game = std::ranges::find(games, id, &BaboGame::id);
  return game == games.end() ? nullptr : &*game;
}

void BaboHost::remove(BaboGame& game) {
  game.stop();
  other_drops += game.world.drops;
  games.remove_if([&](const BaboGame& one) { return &one == &game; });
}

void BaboHost::open_master() {
  if (!setup.master_port || std::exchange(has_master_port_, true)) return;
  try {
    setup.log("the master is at /master, and on port " +
              std::to_string(server_->open_door(*setup.master_port, "master")));
  } catch (const std::system_error& error) {
    setup.log("the master is only at /master: port " + std::to_string(*setup.master_port) + ": " +
              error.code().message() + ". Choose another with --master-port");
  }
}

void BaboHost::remove_players() {
  for (BaboGame& game : games) {
    for (babo::Player& player : game.world.players()) {
      const auto address = os::SocketAddress::parse(player.address);
      if (server_->bans().has_mac(player.mac) || (address && server_->bans().has(*address)))
        remove_player(game.world, player, "is banned");
    }
  }
}

size_t BaboHost::player_count() {
  size_t count = 0;
  for (BaboGame& game : games) count += static_cast<size_t>(std::ranges::distance(game.world.players()));
  return count;
}

bool BaboHost::is_at(const BaboGame& game, std::string_view path) {
  return game.world.is_running() &&
         (path == "bv2/" + game.id || (game.port != 0 && path == "bv2/port/" + std::to_string(game.port)));
}

bool BaboHost::serves(std::string_view path) const {
  return path == "master" ||
         std::ranges::any_of(games, [&](const BaboGame& game) { return is_at(game, path); });
}

void BaboHost::adopt(Arrival arrival, std::optional<Refusal> refusal) {
  const auto game =
      std::ranges::find_if(games, [&](const BaboGame& one) { return is_at(one, arrival.request.room); });
  auto line = std::make_unique<BaboLine>(loop_, std::move(arrival), buffer_);
  if (!refusal && game != games.end()) return game->adopt(std::move(line));
  Caller& caller = callers_.emplace_back(Caller{std::move(line), loop_.now() + kMasterPatience});
  if (refusal) return caller.line->refuse(refusal_response(*refusal));
  caller.line->accept([this, &caller](const babo::Packet& packet) { answer(caller, packet); });
}

void BaboHost::answer(Caller& caller, const babo::Packet& packet) {
  if (packet.id == babo::kListRequest && ++caller.requests > kMaxListRequests)
    return caller.line->close(websocket::CloseCode::kPolicy);
  if (packet.id == babo::kListRow && setup.takes_rows) caller.deadline = loop_.now() + kMasterPatience;
  for (const babo::Message& message : master_.handle(caller.line->client().ipv4(), packet, loop_.now()))
    caller.line->send({message.id(), 0, message.view()});
  caller.line->flush();
}

// A client can join only at a port.
std::vector<babo::Row> BaboHost::rows() {
  std::vector<babo::Row> all;
  for (BaboGame& game : games) {
    if (!game.world.is_running() || !game.world.vars.game_public || game.port == 0) continue;
    all.emplace_back(babo::Row::of(game.world)).port = game.port;
  }
  return all;
}

void BaboHost::run_once() {
  const Time now = loop_.now();
  for (BaboGame& game : games) game.run(now, frame_time);
  if (reporter) reporter->run([this] { return rows(); }, now);
  if (now < next_sweep_) return;
  next_sweep_ = now + kSweepInterval;
  std::erase_if(callers_, [&](const Caller& caller) {
    if (now >= caller.deadline) caller.line->close();
    caller.line->flush();
    return caller.line->is_over();
  });
}

Time BaboHost::next_deadline() const {
  Time next =
      std::min(callers_.empty() ? kNever : next_sweep_, reporter ? reporter->next_deadline() : kNever);
  for (const BaboGame& game : games) next = std::min(next, game.next_deadline());
  return next;
}

void BaboHost::shut_down() {
  for (BaboGame& game : games) stop_game(game.world);
  for (const Caller& caller : callers_) caller.line->close(websocket::CloseCode::kGoingAway);
  if (reporter) reporter->finish();
}

babo::Drops BaboHost::drops() const {
  babo::Drops all = other_drops;
  all += master_.drops();
  for (const BaboGame& game : games) all += game.world.drops;
  return all;
}

}  // namespace relan::server
