#include "core/players/player_channel.h"

namespace relan::players {

void PlayerChannel::handle_frame(room::Index from, const lan::Frame& frame, Time now) {
  const lan::Kind kind = frame.header.kind;
  const auto* entry = kind == lan::Kind::kHello || kind == lan::Kind::kPlayer ? entry_of(from) : nullptr;
  if (entry == nullptr) return;
  Peer& peer = peers_[from];
  if (peer.since != entry->since) peer = {entry->since};
  if (kind == lan::Kind::kHello) {
    if (is_understood_by(from) && !std::exchange(peer.has_our_games, true) && games_)
      send(from, encode(*games_), now);
    return;
  }
  auto message = parse(frame.data);
  if (!message) return drops_.add(Drop::kMalformed);
  if (const auto* chat = std::get_if<Chat>(&*message)) return handle_chat(from, peer, *chat, now);
  peer.games = std::get<Games>(std::move(*message));
  handlers_.games_changed();
}

void PlayerChannel::handle_chat(room::Index from, Peer& peer, const Chat& chat, Time now) {
  if (chat.text.empty()) return drops_.add(Drop::kMalformed);
  if (!node_.transport().is_keyed()) return drops_.add(Drop::kPlainChat);
  if (!peer.chat.try_spend(kChatInterval / 2, kChatBurst * kChatInterval, now))
    return drops_.add(Drop::kChatRate);
  handlers_.chat(from, chat.text);
}

PlayerChannel::Said PlayerChannel::say(const std::string& text, Time now) {
  if (!node_.transport().is_keyed()) return Said::kNotEncrypted;
  if (!node_.stack().online()) return Said::kOffline;
  if (!own_chat_.try_spend(kChatInterval, kChatBurst * kChatInterval, now)) return Said::kTooFast;
  send_to_all(Chat{text}, now);
  return Said::kSent;
}

void PlayerChannel::set_games(Games games, Time now) {
  if (games == games_) return;
  send_to_all(games_.emplace(std::move(games)), now);
}

const lan::Directory::Entry* PlayerChannel::entry_of(room::Index peer) const {
  const auto& entries = node_.stack().directory().entries();
  const auto found = entries.find(peer);
  return found == entries.end() ? nullptr : &found->second;
}

bool PlayerChannel::is_understood_by(room::Index peer) const {
  const auto* entry = entry_of(peer);
  return entry != nullptr && (entry->features & lan::kPlayerMessages) != 0;
}

std::optional<Games> PlayerChannel::games_of(room::Index peer) const {
  const auto* entry = entry_of(peer);
  const auto found = peers_.find(peer);
  const bool is_current = entry != nullptr && found != peers_.end() && found->second.since == entry->since;
  return is_current ? found->second.games : std::nullopt;
}

void PlayerChannel::send(room::Index to, ByteView message, Time now) {
  const lan::Head head = lan::encode({.destination = lan::address_of(to), .kind = lan::Kind::kPlayer});
  if (!node_.transport().send(room::Class::kOrdered, to, head.view(), message, now))
    drops_.add(Drop::kBacklog);
}

void PlayerChannel::send_to_all(const Message& message, Time now) {
  const Bytes bytes = encode(message);
  for (const auto& [index, entry] : node_.stack().directory().entries()) {
    if (is_understood_by(index)) send(index, bytes, now);
  }
}

}  // namespace relan::players
