#pragma once

#include "core/bytes/rate_limit.h"
#include "core/lan/lan_node.h"
#include "core/players/messages.h"

namespace relan::players {

enum class Drop : uint8_t { kMalformed, kChatRate, kPlainChat, kBacklog, kCount };

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "player_malformed", "chat_rate", "chat_unencrypted", "player_backlog"};
  return kNames[static_cast<size_t>(drop)];
}

// Exchanges chat and the lists of running games with the peers that have lan::kPlayerMessages. The node must
// have that feature too. Chat needs a keyed room, so that it is always encrypted.
class PlayerChannel {
 public:
  // We send one line per interval, after a burst. A peer may send twice as many, because lines that an outage
  // has held back arrive together.
  static constexpr Duration kChatInterval = std::chrono::seconds(1);
  static constexpr int kChatBurst = 10;

  enum class Said : uint8_t { kSent, kNotEncrypted, kOffline, kTooFast };

  struct Handlers {
    std::function<void(room::Index from, const std::string& text)> chat;
    std::function<void()> games_changed;  // of a peer
  };

  PlayerChannel(lan::LanNode& node, Handlers handlers) : node_(node), handlers_(std::move(handlers)) {}

  // Pass every frame that the node's stack has handled.
  void handle_frame(room::Index from, const lan::Frame& frame, Time now);
  Said say(const std::string& text, Time now);
  void set_games(Games games, Time now);

  [[nodiscard]] bool is_understood_by(room::Index peer) const;
  // Returns nullopt if the peer has sent no list, as a member without a window never does.
  [[nodiscard]] std::optional<Games> games_of(room::Index peer) const;
  [[nodiscard]] const Counters<Drop>& drops() const { return drops_; }

 private:
  struct Peer {
    Time since;  // of its entry in the directory, which tells it from an earlier member with its index
    std::optional<Games> games;
    RateLimit chat;
    bool has_our_games = false;
  };

  [[nodiscard]] const lan::Directory::Entry* entry_of(room::Index peer) const;
  void handle_chat(room::Index from, Peer& peer, const Chat& chat, Time now);
  void send(room::Index to, ByteView message, Time now);
  void send_to_all(const Message& message, Time now);

  lan::LanNode& node_;
  Handlers handlers_;
  std::map<room::Index, Peer> peers_;
  std::optional<Games> games_;
  RateLimit own_chat_;
  Counters<Drop> drops_;
};

}  // namespace relan::players
