// Runs a game and its bots in one process, without sockets.
#pragma once

#include "games/babo/rules/bot_client.h"
#include "games/babo/rules/rules.h"

namespace relan::babo {

class LoopbackGame final : public GameTransport {
 public:
  explicit LoopbackGame(GameEnvironment environment) : world(std::move(environment), *this) {}

  BotClient& add(const GameClient::Identity& identity) {
    const ConnectionId connection = world.net.open("127.0.0.1");
    const auto send = [this, connection](const GameMessage& message) {
      world.net.deliver(connection, message.id(), message.view());
    };
    return bots.try_emplace(connection, identity, send, connection).first->second;
  }

  // Delivers the queued packets to the bots, then runs one frame of each. Call between the game's frames.
  void run_bots() {
    for (LittleReader reader(sent); reader.remaining() > 0;) {
      const ConnectionId to = reader.u32();
      const NetFrame packet{static_cast<Id>(reader.u16()), 0, reader.bytes(reader.u8())};
      for (auto& [connection, bot] : bots) {
        if (to == connection && packet.id == kAdmission) last_admitted_ = connection;
        if (to == connection || (to == kEveryone && connection <= last_admitted_)) bot.client.handle(packet);
      }
    }
    sent.clear();
    for (auto& [connection, bot] : bots) bot.run_frame();
  }

  void admit(ConnectionId connection) override { send(connection, {kAdmission}); }
  void close(ConnectionId connection) override { bots.erase(connection); }
  void send(ConnectionId to, const NetFrame& packet) override {
    LittleWriter(sent)
        .u32(to)
        .u16(static_cast<uint16_t>(packet.id))
        .u8(static_cast<uint8_t>(packet.payload.size()))
        .bytes(packet.payload);
  }

  World world;
  std::map<ConnectionId, BotClient> bots;
  Bytes sent;  // for each packet: recipient (4 bytes), ID (2), size (1) and payload

 private:
  static constexpr Id kAdmission{0};  // not a game message: marks where a bot starts to get broadcasts

  ConnectionId last_admitted_ = 0;
};

}  // namespace relan::babo
