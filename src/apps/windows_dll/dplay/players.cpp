// DirectPlay's methods for players and groups. An "entry" is a player or a group.
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/sockets.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kConsentPollMs = 5;

HRESULT read_data(const void* data, DWORD size, relan_dp_entry& entry) {
  if (data == nullptr && size > 0) return DPERR_INVALIDPARAMS;
  if (size > sizeof entry.data)
    return unsupported("more than 256 bytes of data for a player or a group", DPERR_INVALIDPARAMS);
  const ByteView bytes = bytes_in(data, size);
  entry.data_size = static_cast<uint32_t>(bytes.size());
  std::ranges::copy(bytes, entry.data);
  return DP_OK;
}

}  // namespace

// Runs `action` on the entry. Fetches pending messages first, so that they precede any that `action` queues.
template <typename Action>
HRESULT DPlayInterface::with_entry(DPID id, bool is_group, Action action) {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  state_.fetch();
  auto entry = state_.find(id, is_group);
  if (entry) return action(*entry);
  return is_group ? DPERR_INVALIDGROUP : DPERR_INVALIDPLAYER;
}

HRESULT DPlayInterface::notify_local(HRESULT result, DWORD type, const relan_dp_entry& entry, DPID group) {
  if (result == DP_OK) state_.dispatch({type, group, entry, state_.session()});
  return result;
}

HRESULT DPlayInterface::create(relan_dp_entry& entry, DPID* id, const DPNAME* name, const void* data,
                               DWORD size) {
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (id == nullptr || !state_.is_open) return DPERR_INVALIDPARAMS;
  if (const HRESULT result = read_data(data, size, entry); result != DP_OK) return result;
  read_name(name, wide_, entry);
  state_.fetch();
  if (state_.is_lost) return DPERR_SESSIONLOST;
  // A further player needs the session host's consent. librelan ends that wait within seconds.
  HRESULT result = state_.exchange(SessionOp::kDpCreateEntry, entry);
  for (; result == DPERR_CONNECTING; result = state_.exchange(SessionOp::kDpCreateEntry, entry))
    Sleep(kConsentPollMs);
  if (result == DP_OK) *id = entry.id;
  if (result != DPERR_GENERIC && result != DPERR_NOCONNECTION) return result;
  return entry.is_group != 0 ? DPERR_CANTCREATEGROUP : DPERR_CANTCREATEPLAYER;
}

HRESULT DPlayInterface::CreatePlayer(DPID* id, DPNAME* name, HANDLE event, void* data, DWORD size,
                                     DWORD flags) {
  const std::lock_guard lock(state_.mutex);
  const bool is_server = (flags & DPPLAYER_SERVERPLAYER) != 0;
  if ((flags & ~DWORD{DPPLAYER_SERVERPLAYER | DPPLAYER_SPECTATOR}) != 0) return DPERR_INVALIDFLAGS;
  if (state_.is_open && (is_server ? !state_.is_host || state_.players.contains(state_.server)
                                   : (state_.session_flags & DPSESSION_NEWPLAYERSDISABLED) != 0))
    return DPERR_CANTCREATEPLAYER;
  relan_dp_entry entry{};
  if (const HRESULT result = create(entry, id, name, data, size); result != DP_OK) return result;
  state_.players[entry.id] = {event, flags};
  if ((flags & DPPLAYER_SPECTATOR) != 0) log_unsupported("telling the others of a spectator");
  if (is_server) {
    relan_session_desc session = state_.session();
    session.flags = (session.flags & kGameFlags) | entry.id << 16;  // tells peers the server player's id
    state_.exchange(SessionOp::kDpSetSession, session);
    state_.server = entry.id;
    *id = DPID_SERVERPLAYER;
  }
  return notify_local(DP_OK, DPSYS_CREATEPLAYERORGROUP, entry);
}

HRESULT DPlayInterface::CreateGroup(DPID* id, DPNAME* name, void* data, DWORD size, DWORD flags) {
  const std::lock_guard lock(state_.mutex);
  if ((flags & ~DWORD{DPGROUP_HIDDEN | DPGROUP_STAGINGAREA}) != 0) return DPERR_INVALIDFLAGS;
  if (flags != 0) log_unsupported("a group that is hidden or a staging area");
  relan_dp_entry entry{.is_group = 1};
  const HRESULT result = create(entry, id, name, data, size);
  return notify_local(result, DPSYS_CREATEPLAYERORGROUP, entry);
}

HRESULT DPlayInterface::destroy(DPID id, bool is_group) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    if (!is_group && entry.is_local == 0)
      return unsupported("destroying another machine's player", DPERR_ACCESSDENIED);
    const HRESULT result = state_.is_lost ? DP_OK : state_.run(SessionOp::kDpDestroy, {entry.id, is_group});
    if (result == DPERR_ACCESSDENIED) log_unsupported("destroying another machine's group");
    if (result == DP_OK && state_.players.erase(entry.id) > 0)
      state_.drop([&](const DPlayState::Message& message) { return message.to == entry.id; });
    return notify_local(result, DPSYS_DESTROYPLAYERORGROUP, entry);
  });
}

HRESULT DPlayInterface::link(DPID group, DPID player, bool linked) {
  return with_entry(group, true, [&](const relan_dp_entry& /*group*/) {
    const auto entry = state_.find(player, false);
    if (!entry) return DPERR_INVALIDPLAYER;
    if (linked == (std::ranges::count(state_.entries(group, false), entry->id, &relan_dp_entry::id) > 0))
      return linked ? DP_OK : DPERR_INVALIDPLAYER;
    return notify_local(state_.run(SessionOp::kDpLink, {group, entry->id, linked}),
                        linked ? DPSYS_ADDPLAYERTOGROUP : DPSYS_DELETEPLAYERFROMGROUP, *entry, group);
  });
}

HRESULT DPlayInterface::enumerate(DPID group, bool groups, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                  DWORD flags) {
  constexpr DWORD kRequiredFlags = DPENUMPLAYERS_SERVERPLAYER | DPENUMPLAYERS_SPECTATOR |
                                   DPENUMPLAYERS_OWNER | DPENUMGROUPS_STAGINGAREA | DPENUMGROUPS_SHORTCUT;
  std::unique_lock lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (callback == nullptr) return DPERR_INVALIDPARAMS;
  if (!state_.is_open && (flags & DPENUMPLAYERS_SESSION) != 0)
    return unsupported("the players of a session that it has not joined", DP_OK);
  if (const HRESULT result = state_.check_open(); result != DP_OK) return result;
  if (group != 0 && !state_.find(group, true)) return DPERR_INVALIDGROUP;
  std::vector<std::pair<relan_dp_entry, DWORD>> chosen;
  for (relan_dp_entry& entry : state_.entries(group, groups)) {
    const DWORD own = state_.flags_of(entry) | (entry.is_local != 0 ? 0U : DPENUMPLAYERS_REMOTE);
    const DWORD side = flags & (DPENUMPLAYERS_LOCAL | DPENUMPLAYERS_REMOTE);
    // A server player is listed only on request.
    if ((side != 0 && (own & side) == 0) || (flags & kRequiredFlags & ~own) != 0 ||
        (own & ~flags & DPENUMPLAYERS_SERVERPLAYER) != 0)
      continue;
    entry.id = state_.to_game(entry.id);
    chosen.emplace_back(entry, (own & (flags | kRequiredFlags)) | (groups ? flags & DPENUMPLAYERS_GROUP : 0));
  }
  lock.unlock();
  for (const auto& one : chosen) {
    const Bytes name =
        DPlayPacker::to_bytes(wide_, [&](DPlayPacker& packer) { return packer.name_of(one.first); });
    if (callback(one.first.id, groups ? DPPLAYERTYPE_GROUP : DPPLAYERTYPE_PLAYER,
                 reinterpret_cast<const DPNAME*>(name.data()), one.second, context) == 0)
      return S_FALSE;  // the callback asked to stop; callers turn this into DP_OK with std::min()
  }
  return DP_OK;
}

HRESULT DPlayInterface::EnumPlayers(GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                    DWORD flags) {
  HRESULT result = enumerate(0, false, callback, context, flags);
  if (result == DP_OK && (flags & DPENUMPLAYERS_GROUP) != 0)
    result = enumerate(0, true, callback, context, flags);
  return std::min(result, DP_OK);
}

HRESULT DPlayInterface::EnumGroups(GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                   DWORD flags) {
  return std::min(enumerate(0, true, callback, context, flags), DP_OK);
}

HRESULT DPlayInterface::EnumGroupPlayers(DPID group, GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback,
                                         void* context, DWORD flags) {
  return std::min(enumerate(group, false, callback, context, flags), DP_OK);
}

HRESULT DPlayInterface::get_data(DPID id, bool is_group, void* buffer, DWORD* size, DWORD flags) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    return copy_to_game(
        (flags & DPGET_LOCAL) != 0 ? state_.local_data[entry.id] : bytes_in(entry.data, entry.data_size),
        buffer, size);
  });
}

HRESULT DPlayInterface::set_data(DPID id, bool is_group, const void* data, DWORD size, DWORD flags) {
  return with_entry(id, is_group, [&](relan_dp_entry& entry) {
    if ((flags & DPSET_LOCAL) != 0) {
      const ByteView bytes = bytes_in(data, size);
      state_.local_data[entry.id].assign(bytes.begin(), bytes.end());
      return DP_OK;
    }
    HRESULT result = entry.is_local != 0 ? read_data(data, size, entry) : DPERR_ACCESSDENIED;
    if (result == DP_OK) result = state_.exchange(SessionOp::kDpSetData, entry);
    return notify_local(result, DPSYS_SETPLAYERORGROUPDATA, entry);
  });
}

HRESULT DPlayInterface::get_name(DPID id, bool is_group, void* buffer, DWORD* size) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    return DPlayPacker::write(wide_, buffer, size,
                              [&](DPlayPacker& packer) { return packer.name_of(entry); });
  });
}

HRESULT DPlayInterface::set_name(DPID id, bool is_group, const DPNAME* name, DWORD flags) {
  return with_entry(id, is_group, [&](relan_dp_entry& entry) {
    if ((flags & DPSET_LOCAL) != 0) return unsupported("a name that only this machine sees", DP_OK);
    read_name(name, wide_, entry);
    const HRESULT result =
        entry.is_local != 0 ? state_.exchange(SessionOp::kDpSetName, entry) : DPERR_ACCESSDENIED;
    return notify_local(result, DPSYS_SETPLAYERORGROUPNAME, entry);
  });
}

HRESULT DPlayInterface::get_flags(DPID id, bool is_group, DWORD* flags) {
  return with_entry(id, is_group, [&](const relan_dp_entry& entry) {
    if (flags != nullptr) *flags = state_.flags_of(entry);
    return flags != nullptr ? DP_OK : DPERR_INVALIDPARAMS;
  });
}

// A session does not carry the LAN addresses of remote players.
HRESULT DPlayInterface::GetPlayerAddress(DPID id, void* buffer, DWORD* size) {
  return with_entry(id, false, [&](const relan_dp_entry& entry) {
    if (entry.is_local == 0) log_unsupported("the IP address of another machine's player");
    const bool has_inet = entry.is_local != 0 && state_.provider == DPSPGUID_TCPIP;
    return copy_to_game(
        provider_address(state_.provider, has_inet ? to_string(winsock::from_windows(own_address())) : ""),
        buffer, size);
  });
}

HRESULT DPlayInterface::GetPlayerCaps(DPID id, DPCAPS* caps, DWORD flags) {
  return with_entry(id, false, [&](const relan_dp_entry& entry) {
    if (const HRESULT result = GetCaps(caps, flags); result != DP_OK) return result;
    caps->dwFlags &= ~DWORD{DPCAPS_ISHOST};
    caps->dwFlags |=
        (entry.is_hosts != 0 ? DPCAPS_ISHOST : 0U) | (entry.is_local != 0 ? DPPLAYERCAPS_LOCAL : 0U);
    return DP_OK;
  });
}

// Nested groups are unsupported, so no group has a parent.
HRESULT DPlayInterface::GetGroupParent(DPID id, DPID* parent) {
  return with_entry(id, true, [&](const relan_dp_entry& /*entry*/) {
    if (parent != nullptr) *parent = 0;
    return parent != nullptr ? DP_OK : DPERR_INVALIDPARAMS;
  });
}

HRESULT DPlayInterface::EnumGroupsInGroup(DPID id, GUID* /*instance*/, LPDPENUMPLAYERSCALLBACK2 callback,
                                          void* /*context*/, DWORD /*flags*/) {
  return with_entry(id, true, [&](const relan_dp_entry& /*entry*/) {
    return callback != nullptr ? DP_OK : DPERR_INVALIDPARAMS;
  });
}

}  // namespace relan::windows::dll
