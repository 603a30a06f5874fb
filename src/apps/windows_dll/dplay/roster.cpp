#include "apps/windows_dll/dplay/roster.h"

namespace relan::windows::dll {

void DPlayRoster::apply(const SessionRecord& event) {
  if (event.type == DPSYS_SESSIONLOST) return;
  host = event.host;
  is_host = event.is_host != 0;
  Entry* const entry = find(event.id);
  Entry* const group = find(event.other);
  switch (event.type) {
    case DPSYS_HOST:
    case DPSYS_SETSESSIONDESC: set_description(event); break;
    case DPSYS_CREATEPLAYERORGROUP: add(event); break;
    case DPSYS_DESTROYPLAYERORGROUP:
      (event.is_group != 0 ? groups : players).remove_if([&](const Entry& one) {
        return one.id == event.id;
      });
      break;
    case DPSYS_ADDPLAYERTOGROUP:
    case DPSYS_ADDGROUPTOGROUP:
      if (entry != nullptr && group != nullptr) group->members.insert(group->members.begin(), event.id);
      break;
    case DPSYS_DELETEPLAYERFROMGROUP:
    case DPSYS_DELETEGROUPFROMGROUP:
      if (group != nullptr) std::erase(group->members, event.id);
      break;
    case DPSYS_SETPLAYERORGROUPDATA:
      if (entry != nullptr) entry->data = event.data;
      break;
    default:
      if (entry != nullptr) static_cast<SessionRecord&>(*entry) = event;
  }
  description.players = static_cast<uint32_t>(players.size());
}

void DPlayRoster::set_description(const SessionRecord& event) {
  constexpr DPID kFirstPlayer = 0x10000;  // librelan's player ids start here
  const bool names_new_server = event.flags > kGameFlags && event.flags >> 16 != description.flags >> 16;
  if (names_new_server) servers_.insert(kFirstPlayer + (event.flags >> 16));  // see kGameFlags
  description = event;
}

// A server sees every player, and a client sees the server's. Neither sees another machine's groups.
void DPlayRoster::add(const SessionRecord& event) {
  Entry& entry =
      event.is_group != 0 ? groups.emplace_back(Entry{event}) : players.emplace_front(Entry{event});
  entry.is_visible = !has_flag(DPSESSION_CLIENTSERVER) || event.is_local != 0 ||
                     (event.is_group == 0 && (is_host || event.owner == host));
  if (event.is_group == 0 && (event.flags & DPPLAYER_SERVERPLAYER) != 0) servers_.insert(event.id);
  // A player from a current relan always has an address, and then its own flags are complete.
  if ((event.flags & DPPLAYER_SERVERPLAYER) == 0 && event.address != 0) servers_.erase(event.id);
}

DPID DPlayRoster::from_game(DPID id) const {
  if (id != DPID_SERVERPLAYER) return id;
  const auto server =
      std::ranges::find_if(players, [&](const Entry& one) { return servers_.contains(one.id); });
  return server != players.end() ? server->id : id;
}

DWORD DPlayRoster::flags_of(const SessionRecord& entry) const {
  const DWORD shared = entry.is_group != 0 ? DPGROUP_HIDDEN | DPGROUP_STAGINGAREA : DPPLAYER_SPECTATOR;
  return (entry.flags & shared) | (entry.is_local != 0 ? DPPLAYER_LOCAL : 0U) |
         (servers_.contains(entry.id) ? DPPLAYER_SERVERPLAYER : 0U);
}

DPlayRoster::Entry* DPlayRoster::find(DPID id) {
  for (std::list<Entry>* list : {&players, &groups}) {
    if (const auto found = std::ranges::find(*list, id, &Entry::id); found != list->end()) return &*found;
  }
  return nullptr;
}

DPlayRoster::Entry* DPlayRoster::find_visible(DPID game_id) {
  Entry* entry = find(from_game(game_id));
  return entry != nullptr && entry->is_visible ? entry : nullptr;
}

DPlayRoster::Entry* DPlayRoster::find_visible(DPID game_id, bool is_group) {
  Entry* entry = find_visible(game_id);
  return entry != nullptr && (entry->is_group != 0) == is_group ? entry : nullptr;
}

std::vector<DPID> DPlayRoster::recipients(DPID from, DPID to) {
  const Entry* destination = find(to);
  std::vector<DPID> found;
  for (const Entry& player : players) {
    const bool is_addressed =
        to == DPID_ALLPLAYERS || to == player.id ||
        (destination != nullptr && std::ranges::count(destination->members, player.id) > 0);
    if (player.is_local != 0 && player.id != from && is_addressed) found.push_back(player.id);
  }
  return found;
}

// The callback gets the flags that the game asked for, and the entry's own except for DPPLAYER_LOCAL.
void DPlayRoster::select(const Entry& entry, DWORD own_flags, DWORD wanted,
                         std::vector<Listed>& listed) const {
  constexpr DWORD kSides = DPENUMPLAYERS_LOCAL | DPENUMPLAYERS_REMOTE;
  const DWORD required =
      wanted &
      (entry.is_group != 0 ? DPENUMGROUPS_HIDDEN | DPENUMGROUPS_STAGINGAREA | DPENUMGROUPS_SHORTCUT
                           : DPENUMPLAYERS_SERVERPLAYER | DPENUMPLAYERS_SPECTATOR | DPENUMPLAYERS_OWNER);
  const DWORD side = wanted & (entry.is_local != 0 ? DPENUMPLAYERS_LOCAL : DPENUMPLAYERS_REMOTE);
  if (!entry.is_visible || ((wanted & kSides) != 0 && side == 0) || (required & ~own_flags) != 0) return;
  const DWORD repeated = wanted & (DPENUMPLAYERS_SESSION | (entry.is_group != 0 ? 0U : DPENUMPLAYERS_GROUP));
  listed.push_back(
      {to_game(entry.id), (own_flags & ~kSides) | side | repeated, {entry, entry.name, entry.long_name}});
}

std::vector<DPlayRoster::Listed> DPlayRoster::list_players(const Entry* group, DWORD flags) {
  std::vector<Listed> listed;
  for (const Entry& player : players) {
    if (group == nullptr || std::ranges::count(group->members, player.id) > 0)
      select(player, flags_of(player), flags, listed);
  }
  return listed;
}

// The session's own groups are listed oldest first, and those in a group newest first, shortcuts before
// others.
std::vector<DPlayRoster::Listed> DPlayRoster::list_groups(const Entry* parent, DWORD flags) {
  std::vector<Listed> listed;
  for (const Entry& group : groups) {
    const bool is_shortcut = parent != nullptr && std::ranges::count(parent->members, group.id) > 0;
    if (is_shortcut || group.parent == (parent != nullptr ? parent->id : 0))
      select(group, flags_of(group) | (is_shortcut ? DPENUMGROUPS_SHORTCUT : 0U), flags, listed);
  }
  if (parent == nullptr) return listed;
  std::ranges::reverse(listed);
  const auto is_shortcut = [](const Listed& one) { return (one.flags & DPENUMGROUPS_SHORTCUT) != 0; };
  std::vector<Listed> sorted;
  std::ranges::copy_if(listed, std::back_inserter(sorted), is_shortcut);
  std::ranges::remove_copy_if(listed, std::back_inserter(sorted), is_shortcut);
  return sorted;
}

}  // namespace relan::windows::dll
