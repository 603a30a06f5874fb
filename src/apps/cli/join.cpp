// "relan join": starts a game in an existing room.
#include "apps/cli/join.h"

#include "apps/cli/changed_dashes.h"
#include "apps/cli/commands.h"
#include "apps/cli/machine.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/messages.h"

namespace relan::cli {
namespace {

// A name with spaces may have been typed without quotes.
std::optional<RoomStore::Entry> room_named_by(const Words& words) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : " ").append(word);
  if (!is_valid_room_name(text) || std::holds_alternative<link::Invite>(parse_pasted_invite(text)))
    return std::nullopt;
  const RoomStore store;
  if (auto saved = store.find(text)) return saved;
  if (words.size() > 1 && store.find(words.front())) throw stray_word(words[1]);
  for (const std::string& problem : store.read().problems) launcher::print_notice(problem);
  if (words.size() > 1) return std::nullopt;
  throw UsageError("'" + printable_word(text) +
                   "' is neither an invite nor one of your saved rooms, which 'relan rooms' lists. For your "
                   "first visit, copy the whole invite from the host's message");
}

}  // namespace

KeyedRoom::Options return_to(RoomStore::Entry saved, PlayerOptions& player) {
  if (!player.has_name) player.set_name(choose_player_name(saved.room.player));
  player.options.link.proxy = link::proxy_for(saved.room.state.invite.url);
  return KeyedRoom::return_to(std::move(saved));
}

KeyedRoom::Options room_to_join(PlayerOptions& player) {
  if (auto saved = room_named_by(player.positional)) return return_to(std::move(*saved), player);
  link::Invite invite = invite_to_join(player);
  auto saved = invite.secret ? RoomStore().find(*invite.secret) : std::nullopt;
  if (!saved) return KeyedRoom::first_visit(std::move(invite));
  saved->room.state.invite = std::move(invite);  // may have newer addresses
  return return_to(std::move(*saved), player);
}

int join(const Words& words, launcher::JsonChannel* window) {
  Arguments arguments(
      "relan join INVITE [OPTIONS] [-- GAME [ARGS...]]",
      R"(Joins a friend's room, which is a private LAN, and starts GAME in it. INVITE is the address that
your friend got from 'relan host', or the name of a saved room that you have been in. Without GAME it opens
a shell, from which you can start games.)");
  arguments.example("relan join relan://CODE --name bob -- openttd", "Play OpenTTD as bob.");
  arguments.example("relan join friday -- openttd", "Play in the saved room 'friday' again.");
  auto player = parse_player(arguments, words, window);
  if (!player) return 0;
  KeyedRoom::Options options = room_to_join(*player);
  const link::Invite invite = options.state.invite;
  options.token = environment(kTokenVariable);
  hide_token();
  std::optional<KeyedRoomOwner> room;
  if (invite.secret) room.emplace(std::move(options), player->options);
  const auto session = launcher::GameSession::create(player->options);
  room ? (*room)->join(*session) : session->join(invite);
  print_privacy_notices(player->options, invite);
  return session->play();
}

}  // namespace relan::cli
