#pragma once

#include <list>
#include <set>

#include "apps/windows_dll/dplay/packer.h"

namespace relan::windows::dll {

// The DLL's copy of a session: its description, players and groups. An "entry" is a player or a group. Ids
// here are librelan's. They equal the game's, except that the game knows the server player as
// DPID_SERVERPLAYER.
class DPlayRoster {
 public:
  struct Entry : SessionRecord {
    bool is_visible = true;     // a client/server session shows each side only a part of its entries
    std::vector<DPID> members;  // a group's players and shortcuts, newest first
    Bytes local_data;           // set with DPSET_LOCAL, and never sent
    HANDLE event = nullptr;     // the game's event, set when a message is queued for this local player
    bool uses_first_interface = false;
  };

  // One call of the game's enumeration callback.
  struct Listed {
    DPID game_id = 0;
    DWORD flags = 0;
    SessionRecord entry;  // without its data
  };

  // Applies an event. For a destroyed entry, the caller must first have emptied the lists that it is in.
  void apply(const SessionRecord& event);

  [[nodiscard]] bool has_flag(DWORD flag) const { return (description.flags & flag) != 0; }
  [[nodiscard]] DPID from_game(DPID id) const;
  [[nodiscard]] DPID to_game(DPID id) const { return servers_.contains(id) ? DPID_SERVERPLAYER : id; }
  [[nodiscard]] DWORD flags_of(const SessionRecord& entry) const;

  // Each returns null if there is no such entry. The last two find only what the game may see.
  Entry* find(DPID id);
  Entry* find_visible(DPID game_id);
  Entry* find_visible(DPID game_id, bool is_group);
  // The local players that get a message, newest first.
  std::vector<DPID> recipients(DPID from, DPID to);

  // `flags` are those of the game's enumeration. A null group means the whole session.
  std::vector<Listed> list_players(const Entry* group, DWORD flags);
  std::vector<Listed> list_groups(const Entry* parent, DWORD flags);

  SessionRecord description;
  std::list<Entry> players;  // newest first
  std::list<Entry> groups;   // oldest first
  uint8_t host = 0;          // the session host's index in the room
  bool is_host = false;

 private:
  void add(const SessionRecord& event);
  void set_description(const SessionRecord& event);
  void select(const Entry& entry, DWORD own_flags, DWORD wanted, std::vector<Listed>& listed) const;

  std::set<DPID> servers_;  // includes former server players, which queued messages may name
};

}  // namespace relan::windows::dll
