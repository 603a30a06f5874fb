// "relan rooms": lists and forgets saved rooms.
#include <iostream>

#include "apps/cli/commands.h"
#include "apps/cli/room_store.h"
#include "apps/launcher/common/error.h"
#include "core/lan/addresses.h"

namespace relan::cli {
namespace {

void forget_room(const RoomStore& store, const Words& words) {
  std::string name;
  for (const std::string& word : words) name.append(name.empty() ? "" : " ").append(word);
  if (name.empty()) throw UsageError("the name of the room to forget is missing");
  const auto entry = store.find(name);
  if (!entry) {
    throw launcher::CommandError("you have no saved room '" + printable_word(name) +
                                 "'. 'relan rooms' lists your rooms.");
  }
  std::filesystem::remove(entry->file);
  std::cout << "Forgot the room " + printable(entry->room.name) + ". To join again, you need its invite.\n";
}

void list_rooms(const RoomStore& store, bool with_invites) {
  const RoomStore::Contents contents = store.read();
  for (const std::string& problem : contents.problems) std::cerr << "relan: " + problem + "\n";
  if (contents.rooms.empty())
    std::cout << "You have no saved room. Make one with 'relan host --room NAME'.\n";
  for (const auto& [file, room] : contents.rooms) {
    std::cout << printable(room.name) + ": you are " + printable(room.player);
    if (room.state.seat) std::cout << " (" + to_string(lan::address_of(*room.state.seat)) + ")";
    std::cout << (with_invites ? ". Invite: " + room.state.invite.to_string() : "") + "\n";
  }
}

}  // namespace

int rooms(const Words& words) {
  Arguments arguments(
      "relan rooms [forget NAME] [OPTIONS]",
      R"(Lists your saved rooms, or forgets one. 'relan host --room NAME' makes a saved room, and everyone
who has been in the room can then use 'relan join NAME'.)");
  arguments.example("relan rooms forget friday", "Delete your copy of the room 'friday'.");
  bool with_invites = false;
  arguments.flag("--invites", with_invites, "Show the invite of each room too");
  const auto rest = arguments.parse(words);
  if (!rest) return 0;
  if (rest->empty()) {
    list_rooms(RoomStore(), with_invites);
  } else if (rest->front() == "forget") {
    forget_room(RoomStore(), {rest->begin() + 1, rest->end()});
  } else {
    throw UsageError("unexpected '" + printable_word(rest->front()) + "'");
  }
  return 0;
}

}  // namespace relan::cli
