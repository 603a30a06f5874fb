// Runs a game and its robots in one process, without sockets.
#pragma once

#include "games/babo/rules/robot.h"
#include "games/babo/rules/rules.h"

namespace relan::babo {

class Loopback final : public Outlet {
 public:
  explicit Loopback(Surroundings surroundings) : world(std::move(surroundings), *this) {}

  Robot& add(const Client::Identity& identity) {
    const Connection connection = world.net.open("127.0.0.1");
    const auto send = [this, connection](const Message& message) {
      world.net.deliver(connection, message.id(), message.view());
    };
    return robots.try_emplace(connection, identity, send, connection).first->second;
  }

  // Delivers the queued packets to the robots, then runs one frame of each. Call between the game's frames.
  void run_robots() {
    for (LittleReader reader(sent); reader.remaining() > 0;) {
      const Connection to = reader.u32();
      const Packet packet{static_cast<Id>(reader.u16()), 0, reader.bytes(reader.u8())};
      for (auto& [connection, robot] : robots) {
        if (to == connection && packet.id == kAdmission) last_admitted_ = connection;
        if (to == connection || (to == kEveryone && connection <= last_admitted_))
          robot.client.handle(packet);
      }
    }
    sent.clear();
    for (auto& [connection, robot] : robots) robot.run_frame();
  }

  void admit(Connection connection) override { send(connection, {kAdmission}); }
  void close(Connection connection) override { robots.erase(connection); }
  void send(Connection to, const Packet& packet) override {
    LittleWriter(sent)
        .u32(to)
        .u16(static_cast<uint16_t>(packet.id))
        .u8(static_cast<uint8_t>(packet.payload.size()))
        .bytes(packet.payload);
  }

  World world;
  std::map<Connection, Robot> robots;
  Bytes sent;  // for each packet: recipient (4 bytes), ID (2), size (1) and payload

 private:
  static constexpr Id kAdmission{0};

  Connection last_admitted_ = 0;
};

}  // namespace relan::babo
