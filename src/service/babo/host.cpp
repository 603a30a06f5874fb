#include "service/babo/host.h"

#include "games/babo/rules.h"

namespace relan::service {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds(100);

}  // namespace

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
    return caller.line->close(ws::CloseCode::kPolicy);
  if (packet.id == babo::kListRow) caller.deadline = loop_.now() + kMasterPatience;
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
  for (BaboGame& game : games) game.run(now);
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
  for (const Caller& caller : callers_) caller.line->close(ws::CloseCode::kGoingAway);
  if (reporter) reporter->finish();
}

std::string BaboHost::drop_summary() const {
  babo::Drops all = master_.drops();
  for (const BaboGame& game : games) all += game.world.drops;
  return all.summary();
}

}  // namespace relan::service
