#include "core/players/messages.h"

#include "core/bytes/reader.h"
#include "core/bytes/text.h"

namespace relan::players {
namespace {

enum Type : uint8_t { kChatType = 1, kGamesType = 2 };

// Emoji, Persian and Indic scripts need these invisible characters: the two joiners and the emoji selector.
size_t joiner_size(std::string_view text) {
  return text.starts_with("\u200C") || text.starts_with("\u200D") || text.starts_with("\uFE0F") ? 3 : 0;
}

void append_game(std::string& bytes, const Game& game) {
  for (const std::string* field : {&game.key, &game.title, &game.version}) {
    const std::string text = clean_text(*field, Game::kMaxField);
    bytes.append(1, static_cast<char>(text.size())).append(text);
  }
  bytes += static_cast<char>(game.role);
}

Games read_games(Reader& reader) {
  const auto field = [&] { return clean_text(text_of(reader.bytes(reader.u8())), Game::kMaxField); };
  Games games;
  for (size_t left = std::min<size_t>(reader.u8(), Games::kMaxGames); left > 0; --left) {
    Game& game = games.list.emplace_back(Game{field(), field(), field()});
    const auto role = static_cast<Role>(reader.u8());
    if (role == Role::kHost || role == Role::kGuest) game.role = role;
  }
  return games;
}

}  // namespace

std::string clean_text(std::string_view text, size_t max) {
  std::string line;
  while (!text.empty()) {
    const size_t size = std::max(printable_size(text), joiner_size(text));
    if (line.size() + std::max<size_t>(size, 1) > max) break;
    if (size > 0) line.append(text.substr(0, size));
    if (size == 0 && !line.ends_with(' ')) line += ' ';
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return std::string(trim(line));
}

Bytes encode(const Message& message) {
  std::string bytes;
  if (const auto* chat = std::get_if<Chat>(&message)) {
    bytes = static_cast<char>(kChatType) + clean_text(chat->text, Chat::kMaxText);
  } else {
    const std::vector<Game>& all = std::get<Games>(message).list;
    const auto games = std::span(all).first(std::min(all.size(), Games::kMaxGames));
    bytes = {kGamesType, static_cast<char>(games.size())};
    for (const Game& game : games) append_game(bytes, game);
  }
  return {bytes.begin(), bytes.end()};
}

std::optional<Message> parse(ByteView data) {
  Reader reader(data);
  const uint8_t type = reader.u8();
  if (type == kChatType) return Chat{clean_text(text_of(reader.rest()), Chat::kMaxText)};
  if (type != kGamesType) return std::nullopt;
  Games games = read_games(reader);
  return reader.ok() ? std::optional<Message>(std::move(games)) : std::nullopt;
}

}  // namespace relan::players
