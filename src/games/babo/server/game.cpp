#include "games/babo/server/game.h"

#include "apps/relay/server/http.h"
#include "games/babo/rules/rules.h"

namespace relan::babo {

HostedGame::HostedGame(std::string name, Surroundings surroundings, Tap tap, Time now)
    : id(std::move(name)), world(std::move(surroundings), *this), tap_(std::move(tap)), start_(now) {
  world.around.print = [this, print = world.around.print](const std::string& line) {
    log.push_back({last_line() + 1, std::chrono::system_clock::now(), line});
    if (log.size() > kMaxLogLines) log.pop_front();
    if (print) print(line);
  };
}

void HostedGame::start() {
  const Shelf& maps = world.around.maps;
  const auto& entries = world.rotation.entries;
  auto print = std::exchange(world.around.print, {});
  const bool has_rotation = !entries.empty();
  for (size_t i = 0; !world.is_running() && i < (has_rotation ? entries.size() : maps.size()); ++i)
    start_game(world, has_rotation ? entries[i].map : maps[i]);
  for (const auto& map : maps) {
    if (!has_rotation && !map->spawns.empty()) run_command(world, "addmap " + map->name);
  }
  world.around.print = std::move(print);
}

void HostedGame::stop() {
  stop_game(world);
  sweep();
}

void HostedGame::adopt(std::unique_ptr<ClientSocket> line) {
  const Connection connection = world.net.open(line->client().host());
  if (connection == 0) {
    line->refuse(server::refusal_response({503, "Service Unavailable", "too many wait to join that game"}));
    return refused_.push_back(std::move(line));
  }
  ClientSocket& own = *(lines_[connection] = std::move(line));
  own.accept([this, &own, connection](const Packet& packet) {
    if (tap_) tap_(false, packet);
    if (!world.net.deliver(connection, packet.id, packet.payload)) own.close(websocket::CloseCode::kPolicy);
  });
}

void HostedGame::run(Time now, Histogram& frame_time) {
  if (now < next_deadline()) return;
  for (int count = 0; count < kMaxCatchUp && now >= next_deadline(); ++count, ++frames_) {
    const Time before = os::clock_now();
    run_frame(world);
    frame_time.add(os::clock_now() - before);
  }
  if (now >= next_deadline()) {
    world.drops.add(Drop::kTimeLost);
    start_ = now;
    frames_ = 1;
  }
  sweep();
}

// A client's last words are read before its loss is known, as the frame has run.
void HostedGame::sweep() {
  std::erase_if(lines_, [&](const auto& one) {
    ClientSocket& line = *one.second;
    line.flush();
    if (!line.is_open()) world.net.lose(one.first);
    if (line.has_overflowed()) world.drops.add(Drop::kOutputOverflow);
    return line.is_over();
  });
  std::erase_if(refused_, [](const auto& line) { return line->is_over(); });
}

void HostedGame::send(Connection to, const Packet& packet) {
  if (tap_) tap_(true, packet);
  const bool to_all = to == kEveryone;
  for (auto one = lines_.lower_bound(to); one != lines_.end() && one->first <= (to_all ? last_admitted_ : to);
       ++one)
    one->second->send(packet);
}

void HostedGame::close(Connection connection) {
  if (const auto found = lines_.find(connection); found != lines_.end()) found->second->close();
}

}  // namespace relan::babo
