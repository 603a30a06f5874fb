// "relan invite" and "relan remove", which ask the relan that is in the room, and that relan's answers.
#include "apps/cli/host_commands.h"

#include "apps/cli/commands.h"
#include "apps/cli/keyed_room.h"
#include "apps/cli/run.h"
#include "apps/cli/screen.h"
#include "apps/cli/unicode.h"
#include "apps/launcher/common/error.h"
#include "core/lan/addresses.h"

namespace relan::cli {
namespace {

using launcher::CommandError;

// Throws CommandError for a command of another version of relan.
bool wants_new_invite(const launcher::RoomCommand& command) {
  if (command.words.front() == kShowInvite) return false;
  if (command.words.front() == kReplaceInvite) return true;
  throw CommandError(std::string(launcher::kUnknownRequest));
}

std::string join_line(const std::string& invite) { return "relan join " + shell_quoted(invite) + "\n"; }

// Returns a list such as "bob (10.0.0.2), carol (10.0.0.3)".
std::string list_players(const std::vector<room::Index>& players, const lan::Directory& directory) {
  const lan::ShownNames names(directory);
  std::string text;
  for (const room::Index player : players) {
    const auto name = names.peers.find(player);
    const std::string address = to_string(lan::address_of(player));
    text += text.empty() ? "" : ", ";
    text += name == names.peers.end() || name->second.empty() ? address : name->second + " (" + address + ")";
  }
  return text;
}

// A player is known by its shown name, its host name and its address.
room::Index find_player(const std::string& word, const lan::Directory& directory,
                        const room::Roster& roster) {
  const lan::ShownNames names(directory);
  const std::string wanted = is_utf8(bytes_of(word)) ? compose(word) : word;
  std::vector<room::Index> all;
  for (const room::Member& member : roster.members()) {
    const auto entry = directory.entries().find(member.index);
    const bool has_name = entry != directory.entries().end() && !entry->second.name.empty() &&
                          (equals_ignoring_case(entry->second.name, wanted) ||
                           equals_ignoring_case(names.peers.at(member.index), wanted));
    if (has_name || to_string(lan::address_of(member.index)) == wanted) return member.index;
    all.push_back(member.index);
  }
  throw CommandError(
      "no other player in the room is called '" + printable_word(word) + "', so nothing was changed. " +
      (all.empty() ? "You are alone in the room."
                   : "Give the name or address of one of these: " + list_players(all, directory)));
}

}  // namespace

std::string answer_in_plain_room(const launcher::RoomCommand& command) {
  if (!wants_new_invite(command)) return join_line(command.invite);
  throw CommandError(
      "a room that was made with --plain cannot change its invite. Make a new room, without --plain.");
}

std::string answer_in_keyed_room(const launcher::RoomCommand& command, KeyedRoom& room) {
  if (!wants_new_invite(command)) return join_line(command.invite);
  const migration::MigratingTransport& transport = room.transport();
  if (!transport.in_room() || transport.is_moving(os::clock_now())) {
    throw CommandError("the room is still reconnecting, so nothing was changed. Try again in a few seconds.");
  }
  if (const auto host = transport.host())
    throw CommandError("only the host can do that. Ask " + list_players({*host}, command.directory) + ".");

  std::vector<room::Index> removed;
  for (const std::string& word : std::span(command.words).subspan(1)) {
    const room::Index player = find_player(word, command.directory, transport.roster());
    if (std::ranges::count(removed, player) == 0) removed.push_back(player);
  }
  std::vector<room::Index> left_behind;
  for (const room::Member& member : transport.roster().members()) {
    if (std::ranges::count(removed, member.index) == 0 && !transport.can_follow(member.index))
      left_behind.push_back(member.index);
  }
  std::string reply = removed.empty() ? "" : "Removed " + list_players(removed, command.directory) + ". ";
  const std::string stranded = list_players(left_behind, command.directory);
  room.change_invite(removed);
  const std::string thing = command.is_from_window ? "the new invite" : "the line";
  reply += "The old invite no longer leads to your room. ";
  reply += command.is_from_window
               ? "Send the new one to friends who are not here."
               : "Send this line to friends who are not here:\n\n    " + join_line(room.invite().to_string());
  if (stranded.empty()) return reply;
  return reply + "\nThese players cannot follow by themselves, and need " + thing + " too: " + stranded +
         "\n";
}

int invite_command(const Words& words) {
  Arguments arguments(
      "relan invite [--new] [--room NAME]",
      R"(Prints the invite of the room that you are in. Run it in a second terminal, while 'relan host' or
'relan join' is running.)");
  arguments.example("relan invite --new", "Replace the invite. The players who are in the room stay.");
  bool is_new = false;
  arguments.flag("--new", is_new, "Replace the invite, so that the old one stops working (host only)");
  std::optional<std::string> room;
  add_open_room_option(arguments, room);
  if (arguments.parse_options(words))
    write_output(ask_open_room(room, {is_new ? kReplaceInvite : kShowInvite}));
  return 0;
}

int remove_command(const Words& words) {
  Arguments arguments(
      "relan remove PLAYER... [--room NAME]",
      R"(Removes players from the room that you host, and replaces the invite so that they cannot come back.
The other players stay. PLAYER is a name or an address, as 'relan status' shows them.)");
  arguments.example("relan remove bob", "Remove bob.");
  std::optional<std::string> room;
  add_open_room_option(arguments, room);
  auto command = arguments.parse(words);
  if (!command) return 0;
  if (command->empty()) throw UsageError("the name of the player to remove is missing");
  command->insert(command->begin(), kReplaceInvite);
  write_output(ask_open_room(room, *command));
  return 0;
}

}  // namespace relan::cli
