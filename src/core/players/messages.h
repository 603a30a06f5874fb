// Encodes and parses what players tell each other: chat, and the games that they run. Each message is the
// data of a lan::Kind::kPlayer frame. docs/contributors/protocol.md has the bytes.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan::players {

struct Chat {
  static constexpr size_t kMaxText = 1000;  // bytes

  std::string text;

  friend bool operator==(const Chat&, const Chat&) = default;
};

// How a player has started a game.
enum class Role : uint8_t { kPlain, kHost, kGuest };

constexpr std::string_view name(Role role) {
  return role == Role::kHost ? "host" : role == Role::kGuest ? "guest" : "plain";
}

// Describes a running game. No field is a path or an argument: the receiver only compares them with its own.
struct Game {
  static constexpr size_t kMaxField = 100;  // bytes

  std::string key;      // the same for one game on all machines
  std::string title;    // as the sender's library has it
  std::string version;  // differs between different copies; empty if unknown
  Role role = Role::kPlain;

  friend bool operator==(const Game&, const Game&) = default;
};

struct Games {
  static constexpr size_t kMaxGames = 8;

  std::vector<Game> list;

  friend bool operator==(const Games&, const Games&) = default;
};

using Message = std::variant<Chat, Games>;

// Returns one trimmed line of at most `max` bytes. Invalid UTF-8, control characters and direction marks
// become spaces.
std::string clean_text(std::string_view text, size_t max);

// Both apply clean_text() and the limits. parse() ignores bytes after the last field, and returns nullopt for
// a message that is truncated or of an unknown type.
Bytes encode(const Message& message);
std::optional<Message> parse(ByteView data);

}  // namespace relan::players
