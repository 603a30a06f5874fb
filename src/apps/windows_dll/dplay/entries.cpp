// Players and groups.
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/sockets.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

HRESULT read_data(const void* data, DWORD size, relan_dp_entry& entry) {
  if (data == nullptr && size > 0) return DPERR_INVALIDPARAMS;
  if (size > sizeof entry.data)
    return lack("more than 256 bytes of data for a player or a group", DPERR_INVALIDPARAMS);
  const ByteView bytes = bytes_in(data, size);
  entry.data_size = static_cast<uint32_t>(bytes.size());
  std::ranges::copy(bytes, entry.data);
  return DP_OK;
}

}  // namespace

// What has come goes first, so that the news of our own change follows it.
template <typename Action>
HRESULT Interface::with_entry(DPID id, bool is_group, Action action) {
  const std::lock_guard held(peer_.lock);
  if (peer_.handle == 0) return DPERR_UNINITIALIZED;
  peer_.pull();
  auto entry = peer_.find(id, is_group);
  if (entry) return action(*entry);
  return is_group ? DPERR_INVALIDGROUP : DPERR_INVALIDPLAYER;
}

HRESULT Interface::tell(HRESULT result, DWORD type, const relan_dp_entry& entry, DPID group) {
  if (result == DP_OK) peer_.announce({type, group, entry, peer_.session()});
  return result;
}

HRESULT Interface::create(relan_dp_entry& entry, DPID* id, const DPNAME* name, const void* data, DWORD size) {
  if (peer_.handle == 0) return DPERR_UNINITIALIZED;
  if (id == nullptr || !peer_.is_open) return DPERR_INVALIDPARAMS;
  if (const HRESULT result = read_data(data, size, entry); result != DP_OK) return result;
  read_name(name, wide_, entry);
  peer_.pull();
  if (peer_.is_lost) return DPERR_SESSIONLOST;
  const HRESULT result = peer_.exchange(Op::kDpCreateEntry, entry);
  if (result == DP_OK) *id = entry.id;
  if (result != DPERR_GENERIC) return result;
  return entry.is_group != 0 ? DPERR_CANTCREATEGROUP : DPERR_CANTCREATEPLAYER;
}

HRESULT Interface::CreatePlayer(DPID* id, DPNAME* name, HANDLE event, void* data, DWORD size, DWORD flags) {
  const std::lock_guard held(peer_.lock);
  const bool serves = (flags & DPPLAYER_SERVERPLAYER) != 0;
  if ((flags & ~DWORD{DPPLAYER_SERVERPLAYER | DPPLAYER_SPECTATOR}) != 0) return DPERR_INVALIDFLAGS;
  if (peer_.is_open && (serves ? !peer_.is_host || peer_.players.contains(peer_.server)
                               : (peer_.session_flags & DPSESSION_NEWPLAYERSDISABLED) != 0))
    return DPERR_CANTCREATEPLAYER;
  relan_dp_entry entry{};
  if (const HRESULT result = create(entry, id, name, data, size); result != DP_OK) return result;
  peer_.players[entry.id] = {event, flags};
  if ((flags & DPPLAYER_SPECTATOR) != 0) note_lack("telling the others of a spectator");
  if (serves) {
    relan_session_desc session = peer_.session();
    session.flags = (session.flags & kGameFlags) | entry.id << 16;
    peer_.exchange(Op::kDpSetSession, session);
    peer_.server = entry.id;
    *id = DPID_SERVERPLAYER;
  }
  return tell(DP_OK, DPSYS_CREATEPLAYERORGROUP, entry);
}

HRESULT Interface::CreateGroup(DPID* id, DPNAME* name, void* data, DWORD size, DWORD flags) {
  const std::lock_guard held(peer_.lock);
  if ((flags & ~DWORD{DPGROUP_HIDDEN | DPGROUP_STAGINGAREA}) != 0) return DPERR_INVALIDFLAGS;
  if (flags != 0) note_lack("a group that is hidden or a staging area");
  relan_dp_entry entry{.is_group = 1};
  const HRESULT result = create(entry, id, name, data, size);
  return tell(result, DPSYS_CREATEPLAYERORGROUP, entry);
}

HRESULT Interface::destroy(DPID id, bool is_group) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    if (!is_group && entry.is_local == 0)
      return lack("destroying another machine's player", DPERR_ACCESSDENIED);
    const HRESULT result = peer_.is_lost ? DP_OK : peer_.run(Op::kDpDestroy, {entry.id, is_group});
    if (result == DPERR_ACCESSDENIED) note_lack("destroying another machine's group");
    if (result == DP_OK && peer_.players.erase(entry.id) > 0)
      peer_.drop([&](const Peer::Message& message) { return message.to == entry.id; });
    return tell(result, DPSYS_DESTROYPLAYERORGROUP, entry);
  });
}

HRESULT Interface::link(DPID group, DPID player, bool linked) {
  return with_entry(group, true, [&](const relan_dp_entry& /*group*/) {
    const auto entry = peer_.find(player, false);
    if (!entry) return DPERR_INVALIDPLAYER;
    if (linked == (std::ranges::count(peer_.entries(group, false), entry->id, &relan_dp_entry::id) > 0))
      return linked ? DP_OK : DPERR_INVALIDPLAYER;
    return tell(peer_.run(Op::kDpLink, {group, entry->id, linked}),
                linked ? DPSYS_ADDPLAYERTOGROUP : DPSYS_DELETEPLAYERFROMGROUP, *entry, group);
  });
}

HRESULT Interface::enumerate(DPID group, bool groups, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                             DWORD flags) {
  constexpr DWORD kMustHave = DPENUMPLAYERS_SERVERPLAYER | DPENUMPLAYERS_SPECTATOR | DPENUMPLAYERS_OWNER |
                              DPENUMGROUPS_STAGINGAREA | DPENUMGROUPS_SHORTCUT;
  std::unique_lock held(peer_.lock);
  if (peer_.handle == 0) return DPERR_UNINITIALIZED;
  if (callback == nullptr) return DPERR_INVALIDPARAMS;
  if (!peer_.is_open && (flags & DPENUMPLAYERS_SESSION) != 0)
    return lack("the players of a session that it has not joined", DP_OK);
  if (const HRESULT result = peer_.check_open(); result != DP_OK) return result;
  if (group != 0 && !peer_.find(group, true)) return DPERR_INVALIDGROUP;
  std::vector<std::pair<relan_dp_entry, DWORD>> chosen;
  for (relan_dp_entry& entry : peer_.entries(group, groups)) {
    const DWORD own = peer_.flags_of(entry) | (entry.is_local != 0 ? 0U : DPENUMPLAYERS_REMOTE);
    const DWORD side = flags & (DPENUMPLAYERS_LOCAL | DPENUMPLAYERS_REMOTE);
    // A server player is listed only when it is asked for.
    if ((side != 0 && (own & side) == 0) || (flags & kMustHave & ~own) != 0 ||
        (own & ~flags & DPENUMPLAYERS_SERVERPLAYER) != 0)
      continue;
    entry.id = peer_.to_game(entry.id);
    chosen.emplace_back(entry, (own & (flags | kMustHave)) | (groups ? flags & DPENUMPLAYERS_GROUP : 0));
  }
  held.unlock();
  for (const auto& one : chosen) {
    const Bytes name = Packer::keep(wide_, [&](Packer& packer) { return packer.name_of(one.first); });
    if (callback(one.first.id, groups ? DPPLAYERTYPE_GROUP : DPPLAYERTYPE_PLAYER,
                 reinterpret_cast<const DPNAME*>(name.data()), one.second, context) == 0)
      return S_FALSE;
  }
  return DP_OK;
}

HRESULT Interface::EnumPlayers(GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                               DWORD flags) {
  HRESULT result = enumerate(0, false, callback, context, flags);
  if (result == DP_OK && (flags & DPENUMPLAYERS_GROUP) != 0)
    result = enumerate(0, true, callback, context, flags);
  return std::min(result, DP_OK);
}

HRESULT Interface::EnumGroups(GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                              DWORD flags) {
  return std::min(enumerate(0, true, callback, context, flags), DP_OK);
}

HRESULT Interface::EnumGroupPlayers(DPID group, GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback,
                                    void* context, DWORD flags) {
  return std::min(enumerate(group, false, callback, context, flags), DP_OK);
}

HRESULT Interface::get_data(DPID id, bool is_group, void* buffer, DWORD* size, DWORD flags) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    return give_bytes(
        (flags & DPGET_LOCAL) != 0 ? peer_.local_data[entry.id] : bytes_in(entry.data, entry.data_size),
        buffer, size);
  });
}

HRESULT Interface::set_data(DPID id, bool is_group, const void* data, DWORD size, DWORD flags) {
  return with_entry(id, is_group, [&](relan_dp_entry& entry) {
    if ((flags & DPSET_LOCAL) != 0) {
      const ByteView bytes = bytes_in(data, size);
      peer_.local_data[entry.id].assign(bytes.begin(), bytes.end());
      return DP_OK;
    }
    HRESULT result = entry.is_local != 0 ? read_data(data, size, entry) : DPERR_ACCESSDENIED;
    if (result == DP_OK) result = peer_.exchange(Op::kDpSetData, entry);
    return tell(result, DPSYS_SETPLAYERORGROUPDATA, entry);
  });
}

HRESULT Interface::get_name(DPID id, bool is_group, void* buffer, DWORD* size) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    return Packer::give(wide_, buffer, size, [&](Packer& packer) { return packer.name_of(entry); });
  });
}

HRESULT Interface::set_name(DPID id, bool is_group, const DPNAME* name, DWORD flags) {
  return with_entry(id, is_group, [&](relan_dp_entry& entry) {
    if ((flags & DPSET_LOCAL) != 0) return lack("a name that only this machine sees", DP_OK);
    read_name(name, wide_, entry);
    const HRESULT result = entry.is_local != 0 ? peer_.exchange(Op::kDpSetName, entry) : DPERR_ACCESSDENIED;
    return tell(result, DPSYS_SETPLAYERORGROUPNAME, entry);
  });
}

HRESULT Interface::get_flags(DPID id, bool is_group, DWORD* flags) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    if (flags != nullptr) *flags = peer_.flags_of(entry);
    return flags != nullptr ? DP_OK : DPERR_INVALIDPARAMS;
  });
}

// A session does not say where on the LAN the others are.
HRESULT Interface::GetPlayerAddress(DPID id, void* buffer, DWORD* size) {
  return with_entry(id, false, [&](const relan_dp_entry& entry) {
    if (entry.is_local == 0) note_lack("the IP address of another machine's player");
    const bool has_inet = entry.is_local != 0 && peer_.provider == DPSPGUID_TCPIP;
    return give_bytes(
        provider_address(peer_.provider, has_inet ? to_string(winsock::from_windows(own_address())) : ""),
        buffer, size);
  });
}

HRESULT Interface::GetPlayerCaps(DPID id, DPCAPS* caps, DWORD flags) {
  return with_entry(id, false, [&](const relan_dp_entry& entry) {
    if (const HRESULT result = GetCaps(caps, flags); result != DP_OK) return result;
    caps->dwFlags &= ~DWORD{DPCAPS_ISHOST};
    caps->dwFlags |=
        (entry.is_hosts != 0 ? DPCAPS_ISHOST : 0U) | (entry.is_local != 0 ? DPPLAYERCAPS_LOCAL : 0U);
    return DP_OK;
  });
}

// No group is in another.
HRESULT Interface::GetGroupParent(DPID id, DPID* parent) {
  return with_entry(id, true, [&](const relan_dp_entry& /*entry*/) {
    if (parent != nullptr) *parent = 0;
    return parent != nullptr ? DP_OK : DPERR_INVALIDPARAMS;
  });
}

HRESULT Interface::EnumGroupsInGroup(DPID id, GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback,
                                     void* /*context*/, DWORD /*flags*/) {
  return with_entry(id, true, [&](const relan_dp_entry& /*entry*/) {
    return callback != nullptr ? DP_OK : DPERR_INVALIDPARAMS;
  });
}

}  // namespace relan::windows::dll
