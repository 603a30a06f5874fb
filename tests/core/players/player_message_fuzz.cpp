// A message that parses must hold only short, printable text, and be encoded again without a change.
#include "core/players/messages.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::player_message_fuzz {
namespace {

void body(ByteView input) {
  const auto message = players::parse(input);
  if (!message) return;
  check(players::parse(players::encode(*message)) == message);
  if (const auto* chat = std::get_if<players::Chat>(&*message))
    return check(is_printable(chat->text) && chat->text.size() <= players::Chat::kMaxText);
  const auto& games = std::get<players::Games>(*message).list;
  check(games.size() <= players::Games::kMaxGames);
  for (const players::Game& game : games) check(is_printable(game.key + game.title + game.version));
}

Bytes sample(Random& random) {
  if (random.one_in(2))
    return players::encode(players::Chat{std::string(random.below(1200), 'x') + " på dig"});
  const players::Game game{"profile:doom", "Doom™", "0123", static_cast<players::Role>(random.below(3))};
  return players::encode(players::Games{std::vector(random.below(10), game)});
}

const Target kTarget("player_message", body, sample);

}  // namespace
}  // namespace relan::fuzz::player_message_fuzz
