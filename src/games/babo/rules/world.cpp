#include "games/babo/rules/world.h"

namespace relan::babo {
namespace {

bool is_handshake(Id id) {
  return id == Id::kNewPlayer || id == Id::kServerVersion || id == Id::kChecksumChallenge || id == Id::kPing;
}

}  // namespace

Player* World::find(ConnectionId connection) {
  for (Player& player : players()) {
    if (player.connection == connection) return &player;
  }
  return nullptr;
}

void World::send(const Player& to, const GameMessage& message) {
  if (!lacks_password(to) || is_handshake(message.id())) net.send(to.connection, message);
}

void World::broadcast(const GameMessage& message) {
  const auto is_excluded = [&](const Player& player) { return lacks_password(player); };
  if (vars.password.empty() || is_handshake(message.id()) || std::ranges::none_of(players(), is_excluded))
    return net.send(kEveryone, message);
  // This counts as one send, so that a stranger's presence uses up no player's send budget.
  const uint32_t before = net.sent_count;
  for (const Player& player : players()) send(player, message);
  net.sent_count = before + 1;
}

}  // namespace relan::babo
