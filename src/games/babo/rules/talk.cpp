// What players tell each other through the server, and what it tells them.
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

constexpr int kToAll = -2;
constexpr int kPrivately = -3;

Message chat(int audience, std::string_view text) {
  return Message(Id::kChat).byte(0, audience).text(1, 130, harmless(text));
}

void send_to_others(World& world, const Player& sender, const Message& message) {
  for (const Player& other : world.players()) {
    if (other.slot != sender.slot) world.send(other, message);
  }
}

}  // namespace

void handle_chat(World& world, Player& /*player*/, Fields fields) {
  const int audience = fields.byte(0);
  const Message line = chat(audience, fields.text(1, 130));
  if (audience == kToAll) world.broadcast(line);
  for (const Player& hearer : world.players()) {
    if (hearer.team == audience) world.send(hearer, line);
  }
}

void handle_sound(World& world, Player& player, Fields fields) {
  send_to_others(world, player, Message(Id::kSound).copy(0, fields.view(0, size_of(Id::kSound))));
}

void handle_rename(World& world, Player& player, Fields fields) {
  player.name = harmless(fields.text(1, 32));
  send_to_others(world, player, Message(Id::kRename).byte(0, player.slot).text(1, 32, player.name));
}

// The original sends it to everyone once for each player, and keeps nothing.
void handle_skin(World& world, Player& player, Fields fields) {
  Message skin(Id::kSkin);
  skin.byte(0, player.slot)
      .text(1, 7, harmless(fields.text(1, 7)))
      .copy(8, fields.view(8, player.decals.size()));
  for (auto left = std::ranges::distance(world.players()); left > 0; --left) world.broadcast(skin);
}

void say_to_all(World& world, std::string_view text) {
  // Not by print(), since admins in the game get the chat.
  if (world.around.print) world.around.print("to all: " + std::string(text));
  world.broadcast(chat(kToAll, "console : \x08" + std::string(text)));
}

void say_to(World& world, const Player& player, std::string_view text) {
  world.send(player, chat(kPrivately, "\x08Server: " + std::string(text)));
}

}  // namespace relan::babo
