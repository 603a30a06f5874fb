// Test fixture: a Babo Violent game on relan's own maps. The test plays the clients by injecting messages.
#pragma once

#include "games/babo/cli/map_loader.h"
#include "games/babo/rules/rules.h"
#include "support/bytes.h"

namespace relan::test {

class BaboFixture final : public babo::GameTransport {
 public:
  using Id = babo::Id;

  struct Sent {
    babo::ConnectionId to = 0;
    Id id{};
    Bytes payload;

    [[nodiscard]] babo::FieldReader fields() const { return babo::FieldReader(payload); }
  };

  explicit BaboFixture(babo::MapList maps = babo::builtin_maps())
      : world({std::move(maps), [] { return 1U; },
               [this](const std::string& line) { printed.push_back(line); }},
              *this) {}

  void command(std::string_view lines) { run_script(world, lines); }

  // Runs frames, and answers pings for every player.
  void run(int frames = 1) {
    for (; frames > 0; --frames) {
      for (const babo::Player& player : world.players()) {
        if (player.ping.is_awaited) deliver(player.slot, babo::GameMessage(Id::kPong).byte(0, player.slot));
      }
      run_frame(world);
    }
  }

  // Opens a connection and runs until it is admitted. Sends no handshake.
  void connect(const std::string& address = "192.0.2.1", const ShareKey& key = {}) {
    const babo::ConnectionId connection = world.net.open(address, key);
    for (int i = 0; i < 100 && admitted_ != connection; ++i) run();
  }

  // Connects a player and spawns it at (x, 1.5), without spawn immunity.
  babo::Player& add_player(int slot, babo::Team team, float x, babo::WeaponId weapon = babo::kSmg,
                           babo::WeaponId secondary = babo::kKnives) {
    connect();
    babo::Player& player = *world.at(slot);
    move_to_team(world, player, team);
    world.broadcast(spawn(world, player, {x, 1.5F, babo::kPlayerRadius}, weapon, secondary));
    player.immunity = 0;
    return player;
  }

  void deliver(int slot, const babo::GameMessage& message) {
    if (const babo::Player* player = world.at(slot))
      world.net.deliver(player->connection, message.id(), message.view());
  }

  // Delivers `message`, runs one frame, and returns the sent messages whose ID is `answer`.
  std::vector<Sent> ask(int slot, const babo::GameMessage& message, Id answer) {
    sent.clear();
    deliver(slot, message);
    run();
    return all(answer);
  }

  [[nodiscard]] std::vector<Sent> all(Id id) const {
    std::vector<Sent> found;
    std::ranges::copy_if(sent, std::back_inserter(found), [&](const Sent& one) { return one.id == id; });
    return found;
  }

  void admit(babo::ConnectionId connection) override { admitted_ = connection; }
  void send(babo::ConnectionId to, const babo::NetFrame& packet) override {
    sent.push_back({to, packet.id, copy(packet.payload)});
  }
  void close(babo::ConnectionId connection) override { closed.push_back(connection); }

  std::vector<Sent> sent;
  std::vector<babo::ConnectionId> closed;
  Lines printed;
  babo::World world;

 private:
  babo::ConnectionId admitted_ = 0;
};

}  // namespace relan::test
