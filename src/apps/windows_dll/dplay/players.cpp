// DirectPlay's methods for players and groups. An "entry" is a player or a group.
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/dplay/providers.h"
#include "apps/windows_dll/sockets.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

HRESULT read_shared_data(const void* data, DWORD size, SessionRecord& entry) {
  if (!is_data(data, size)) return DPERR_INVALIDPARAMS;
  if (size > RELAN_DP_MAX_DATA)
    return unsupported("more than 60 KiB of data for a player or a group", DPERR_INVALIDPARAMS);
  const ByteView bytes = bytes_in(data, size);
  entry.data.assign(bytes.begin(), bytes.end());
  return DP_OK;
}

bool are_set_flags(DWORD flags) {
  return flags == DPSET_REMOTE || flags == DPSET_LOCAL || flags == DPSET_GUARANTEED;
}

HRESULT check_new_player(DPlayRoster& roster, DWORD flags) {
  if ((flags & ~DWORD{DPPLAYER_SERVERPLAYER | DPPLAYER_SPECTATOR}) != 0) return DPERR_INVALIDFLAGS;
  if (roster.has_flag(DPSESSION_NEWPLAYERSDISABLED)) return DPERR_CANTCREATEPLAYER;
  if ((flags & DPPLAYER_SERVERPLAYER) == 0)
    return roster.is_host && roster.has_flag(DPSESSION_CLIENTSERVER) ? DPERR_ACCESSDENIED : DP_OK;
  if (!roster.is_host) return DPERR_INVALIDFLAGS;
  return roster.find_visible(DPID_SERVERPLAYER) != nullptr ? DPERR_CANTCREATEPLAYER : DP_OK;
}

}  // namespace

// Stores librelan's id.
HRESULT DPlayInterface::create(SessionRecord entry, DPID* id, const DPNAME* name, const void* data,
                               DWORD size) {
  if (!state_.is_open || !can_write(id) || !read_name(name, wide_, entry)) return DPERR_INVALIDPARAMS;
  if (const HRESULT result = read_shared_data(data, size, entry); result != DP_OK) return result;
  const Bytes request = encode_record(entry);
  // A further player needs the session host's consent.
  const HRESULT result = while_connecting(true, [&] {
    BrokerCall call(SessionOp::kDpCreateEntry, state_.handle);
    const HRESULT outcome = state_.change(call.data_in(request));
    if (outcome == DP_OK) *id = static_cast<DPID>(call.args[0]);
    return outcome;
  });
  if (result != DPERR_GENERIC && result != DPERR_NOCONNECTION) return result;
  return entry.is_group != 0 ? DPERR_CANTCREATEGROUP : DPERR_CANTCREATEPLAYER;
}

HRESULT DPlayInterface::CreatePlayer(DPID* id, DPNAME* name, HANDLE event, void* data, DWORD size,
                                     DWORD flags) {
  return with_state([&]() -> HRESULT {
    DPlayRoster& roster = state_.roster;
    HRESULT result = state_.is_open ? check_new_player(roster, flags) : DPERR_INVALIDPARAMS;
    if (result == DP_OK) result = create({{.flags = flags, .address = own_address()}}, id, name, data, size);
    if (result != DP_OK) return result;
    if (Entry* player = roster.find(*id)) {
      player->event = event;
      player->uses_first_interface = form_ == DPlayForm::kFirst;
    }
    if (event != nullptr && std::ranges::count(state_.queue, *id, &DPlayState::Message::to) > 0)
      SetEvent(event);
    if ((flags & DPPLAYER_SERVERPLAYER) == 0) return DP_OK;
    SessionRecord session = roster.description;
    session.flags = (session.flags & kGameFlags) | std::exchange(*id, DPID_SERVERPLAYER) << 16;
    state_.set_description(session);
    return DP_OK;
  });
}

HRESULT DPlayInterface::create_group(DPID parent, DPID* id, const DPNAME* name, const void* data, DWORD size,
                                     DWORD flags) {
  return with_state([&] {
    if ((flags & ~DWORD{DPGROUP_HIDDEN | DPGROUP_STAGINGAREA}) != 0) return DPERR_INVALIDFLAGS;
    return create({{.parent = parent, .flags = flags, .is_group = 1}}, id, name, data, size);
  });
}

HRESULT DPlayInterface::CreateGroupInGroup(DPID parent, DPID* id, DPNAME* name, void* data, DWORD size,
                                           DWORD flags) {
  return with_entry(parent, true, [&](const Entry& /*group*/) {
    return create_group(parent, id, name, data, size, flags);
  });
}

HRESULT DPlayInterface::destroy(DPID id, bool is_group) {
  return with_entry(id, is_group, [&](const Entry& entry) -> HRESULT {
    if (entry.is_local == 0 && !state_.roster.is_host) {
      return is_group ? unsupported("destroying another computer's group", DPERR_ACCESSDENIED)
                      : DPERR_ACCESSDENIED;
    }
    BrokerCall call(SessionOp::kDpDestroy, state_.handle, {entry.id});
    if (!state_.is_lost) return state_.change(call);
    SessionRecord event = entry;
    event.type = DPSYS_DESTROYPLAYERORGROUP;
    event.is_own = 1;
    state_.dispatch(event);
    return DP_OK;
  });
}

HRESULT DPlayInterface::link(DPID group, DPID member, bool is_shortcut, bool is_added) {
  return with_entry(group, true, [&](const Entry& parent) -> HRESULT {
    const HRESULT invalid = is_shortcut ? DPERR_INVALIDGROUP : DPERR_INVALIDPLAYER;
    const Entry* entry = state_.roster.find_visible(member, is_shortcut);
    if (entry == nullptr || entry == &parent) return invalid;
    if (entry->parent == group) return is_added ? DP_OK : DPERR_ACCESSDENIED;
    if (is_added == (std::ranges::count(parent.members, entry->id) > 0)) return is_added ? DP_OK : invalid;
    BrokerCall call(SessionOp::kDpLink, state_.handle, {group, entry->id, is_added});
    const HRESULT result = state_.change(call);
    if (result != DPERR_ACCESSDENIED) return result;
    return unsupported(is_shortcut ? "changing the shortcuts in another computer's group"
                                   : "changing the groups of another computer's player",
                       result);
  });
}

HRESULT DPlayInterface::get_data(DPID id, bool is_group, void* buffer, DWORD* size, DWORD flags) {
  return with_entry(id, is_group, [&](const Entry& entry) {
    return copy_to_game((flags & DPGET_LOCAL) != 0 ? entry.local_data : entry.data, buffer, size);
  });
}

HRESULT DPlayInterface::set_data(DPID id, bool is_group, const void* data, DWORD size, DWORD flags) {
  return with_entry(id, is_group, [&](Entry& entry) -> HRESULT {
    if (!are_set_flags(flags) || !is_data(data, size)) return DPERR_INVALIDPARAMS;
    if (flags == DPSET_LOCAL) {
      const ByteView bytes = bytes_in(data, size);
      entry.local_data.assign(bytes.begin(), bytes.end());
      return DP_OK;
    }
    SessionRecord next{{.id = entry.id}};
    const HRESULT result = entry.is_local != 0 ? read_shared_data(data, size, next) : DPERR_ACCESSDENIED;
    if (result != DP_OK) return result;
    return state_.change(BrokerCall(SessionOp::kDpSetData, state_.handle).data_in(encode_record(next)));
  });
}

HRESULT DPlayInterface::get_name(DPID id, bool is_group, void* buffer, DWORD* size) {
  return with_entry(id, is_group, [&](const Entry& entry) {
    return DPlayPacker::write(wide_, buffer, size,
                              [&](DPlayPacker& packer) { return packer.name_of(entry); });
  });
}

HRESULT DPlayInterface::set_name(DPID id, bool is_group, const DPNAME* name, DWORD flags) {
  return with_entry(id, is_group, [&](Entry& entry) -> HRESULT {
    SessionRecord next{{.id = entry.id, .flags = entry.flags}};
    if (!are_set_flags(flags) || !read_name(name, wide_, next)) return DPERR_INVALIDPARAMS;
    if (flags == DPSET_LOCAL) {
      std::tie(entry.flags, entry.name, entry.long_name) = std::tie(next.flags, next.name, next.long_name);
      return DP_OK;
    }
    if (entry.is_local == 0) return DPERR_ACCESSDENIED;
    return state_.change(BrokerCall(SessionOp::kDpSetName, state_.handle).data_in(encode_record(next)));
  });
}

HRESULT DPlayInterface::get_flags(DPID id, bool is_group, DWORD* flags) {
  return with_entry(id, is_group, [&](const Entry& entry) -> HRESULT {
    if (!can_write(flags)) return DPERR_INVALIDPARAMS;
    *flags = state_.roster.flags_of(entry);
    return DP_OK;
  });
}

HRESULT DPlayInterface::GetGroupParent(DPID id, DPID* parent) {
  return with_entry(id, true, [&](const Entry& group) -> HRESULT {
    if (!can_write(parent)) return DPERR_INVALIDPARAMS;
    *parent = group.parent;
    return DP_OK;
  });
}

// Id 0 asks for the provider's choice of addresses, which only a modem has. A port's player has no IP
// address.
HRESULT DPlayInterface::GetPlayerAddress(DPID id, void* buffer, DWORD* size) {
  if (id == 0) return with_state([] { return DPERR_UNSUPPORTED; });
  return with_entry(id, false, [&](const Entry& player) {
    const bool has_inet = player.address != 0 && state_.provider == DPSPGUID_TCPIP;
    return copy_to_game(
        player_address(state_.provider, has_inet ? to_string(winsock::from_windows(player.address)) : ""),
        buffer, size);
  });
}

HRESULT DPlayInterface::GetPlayerCaps(DPID id, DPCAPS* caps, DWORD flags) {
  if (const HRESULT result = GetCaps(caps, flags); result != DP_OK) return result;
  return with_entry(id, false, [&](const Entry& player) {
    caps->dwFlags |= (player.owner == state_.roster.host ? DPCAPS_ISHOST : 0U) |
                     (player.is_local != 0 ? DPPLAYERCAPS_LOCAL : 0U);
    caps->dwLatency = 0;  // unknown
    return DP_OK;
  });
}

// Only a player who has logged on to a secure session has an account, and nobody can log on.
HRESULT DPlayInterface::GetPlayerAccount(DPID id, DWORD flags, void* buffer, DWORD* size) {
  return with_state([&]() -> HRESULT {
    if (!state_.is_open) return DPERR_NOSESSIONS;
    if (!state_.roster.has_flag(DPSESSION_SECURESERVER)) return DPERR_UNSUPPORTED;
    if (state_.roster.find_visible(id, false) == nullptr) return DPERR_INVALIDPLAYER;
    if (flags != 0) return DPERR_INVALIDFLAGS;
    if (!is_buffer(buffer, size)) return DPERR_INVALIDPARAMS;
    if (buffer == nullptr) *size = 0;
    return DPERR_INVALIDPLAYER;
  });
}

HRESULT DPlayInterface::refuse_lobby_call(DPID group, const char* method) {
  return with_entry(group, true, [&](const Entry& /*group*/) { return unsupported(method); });
}

}  // namespace relan::windows::dll
