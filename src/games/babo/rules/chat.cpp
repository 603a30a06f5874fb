// Relays chat, sounds, renames and skins between players, and sends the server's own chat lines.
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

constexpr int kToAll = -2;  // a chat audience; -1, 0 and 1 select a Team
constexpr int kPrivately = -3;

GameMessage chat(int audience, std::string_view text) {
  return GameMessage(Id::kChat).byte(0, audience).text(1, 130, printf_safe(text));
}

void send_to_others(World& world, const Player& sender, const GameMessage& message) {
  for (const Player& other : world.players()) {
    if (other.slot != sender.slot) world.send(other, message);
  }
}

}  // namespace

void handle_chat(World& world, Player& /*player*/, FieldReader fields) {
  const int audience = fields.byte(0);
  const GameMessage line = chat(audience, fields.text(1, 130));
  if (audience == kToAll) world.broadcast(line);
  for (const Player& recipient : world.players()) {
    if (recipient.team == audience) world.send(recipient, line);
  }
}

void handle_sound(World& world, Player& player, FieldReader fields) {
  send_to_others(world, player, GameMessage(Id::kSound).copy(0, fields.view(0, size_of(Id::kSound))));
}

void handle_rename(World& world, Player& player, FieldReader fields) {
  player.name = printf_safe(fields.text(1, 32));
  send_to_others(world, player, GameMessage(Id::kRename).byte(0, player.slot).text(1, 32, player.name));
}

// As in the original game, each player gets as many copies as there are players, and the skin is not stored.
void handle_skin(World& world, Player& player, FieldReader fields) {
  GameMessage skin(Id::kSkin);
  skin.byte(0, player.slot).text(1, 7, printf_safe(fields.text(1, 7)));
  skin.copy(8, fields.view(8, player.decals.size()));
  for (auto left = std::ranges::distance(world.players()); left > 0; --left) world.broadcast(skin);
}

void say_to_all(World& world, std::string_view text) {
  // Bypasses print(), because admins in the game already receive the chat line.
  if (world.environment.print) world.environment.print("to all: " + std::string(text));
  world.broadcast(chat(kToAll, "console : \x08" + std::string(text)));
}

void say_to(World& world, const Player& player, std::string_view text) {
  world.send(player, chat(kPrivately, "\x08Server: " + std::string(text)));
}

}  // namespace relan::babo
