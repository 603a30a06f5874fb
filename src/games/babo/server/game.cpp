#include "games/babo/server/game.h"

#include "apps/relay/server/http.h"
#include "games/babo/rules/rules.h"

namespace relan::babo {

HostedGame::HostedGame(std::string name, GameEnvironment environment, PacketObserver observer, Time now)
    : id(std::move(name)), world(std::move(environment), *this), observer_(std::move(observer)), start_(now) {
  world.environment.print = [this, print = world.environment.print](const std::string& line) {
    log.push_back({last_line() + 1, std::chrono::system_clock::now(), line});
    if (log.size() > kMaxLogLines) log.pop_front();
    if (print) print(line);
  };
  world.environment.normal_address = [](std::string_view text) {
    const auto address = os::SocketAddress::parse(text);
    return address ? address->host() : "";
  };
}

void HostedGame::start() {
  const MapList& maps = world.environment.maps;
  const auto& entries = world.rotation.entries;
  auto print = std::exchange(world.environment.print, {});  // no error for each unsuitable map
  const bool has_rotation = !entries.empty();
  for (size_t i = 0; !world.is_running() && i < (has_rotation ? entries.size() : maps.size()); ++i)
    start_game(world, has_rotation ? entries[i].map : maps[i]);
  for (const auto& map : maps) {
    if (!has_rotation && !map->spawns.empty()) apply_command(world, "addmap " + map->name);
  }
  world.environment.print = std::move(print);
}

void HostedGame::stop() {
  stop_game(world);
  sweep();
}

void HostedGame::adopt(std::unique_ptr<ClientSocket> socket) {
  const ConnectionId connection =
      world.net.open(socket->address().host(), server::share_key(socket->address()));
  if (connection == 0) {
    socket->refuse(server::refusal_response({503, "too many wait to join that game"}));
    return refused_.push_back(std::move(socket));
  }
  ClientSocket& own = *(sockets_[connection] = std::move(socket));
  own.accept([this, &own, connection](const NetFrame& packet) {
    if (observer_) observer_(/*is_sent=*/false, packet);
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

// Runs after the frame, so the game handles a client's last messages before it learns of the disconnect.
void HostedGame::sweep() {
  std::erase_if(sockets_, [&](const auto& one) {
    ClientSocket& socket = *one.second;
    socket.flush();
    if (!socket.is_open()) world.net.lose(one.first);
    if (socket.has_overflowed()) world.drops.add(Drop::kOutputOverflow);
    return socket.is_over();
  });
  std::erase_if(refused_, [](const auto& socket) { return socket->is_over(); });
}

void HostedGame::send(ConnectionId to, const NetFrame& packet) {
  if (observer_) observer_(/*is_sent=*/true, packet);
  if (to != kEveryone) {
    if (const auto found = sockets_.find(to); found != sockets_.end()) found->second->send(packet);
    return;
  }
  for (const auto& [connection, socket] : sockets_) {
    if (socket->hears_broadcasts) socket->send(packet);
  }
}

void HostedGame::close(ConnectionId connection) {
  if (const auto found = sockets_.find(connection); found != sockets_.end()) found->second->close();
}

}  // namespace relan::babo
