// The DirectPlay COM interface that games call. An "entry" is a player or a group.
#pragma once

#include "apps/windows_dll/dplay/com.h"
#include "apps/windows_dll/dplay/system_messages.h"

namespace relan::windows::dll {

// Implements IDirectPlay2, 3 and 4 (each extends the previous one), in ANSI or Unicode.
class DPlayInterface final : public ComInterface<IDirectPlay4> {
 public:
  DPlayInterface(ComObject& object, DPlayState& state, DPlayForm form)
      : ComInterface(object), state_(state), form_(form), wide_(form == DPlayForm::kWide) {}

  // Initializes the object and opens the session that a lobby has chosen. `flags` are Open()'s.
  HRESULT connect(const GUID& provider, SessionRecord session, DWORD flags);

  // sessions.cpp
  STDMETHODIMP EnumConnections(const GUID* application, LPDPENUMCONNECTIONSCALLBACK callback, void* context,
                               DWORD flags) override;
  STDMETHODIMP InitializeConnection(void* address, DWORD flags) override;
  STDMETHODIMP Initialize(GUID* /*provider*/) override { return DPERR_ALREADYINITIALIZED; }
  STDMETHODIMP Open(DPSESSIONDESC2* desc, DWORD flags) override {
    return SecureOpen(desc, flags, nullptr, nullptr);
  }
  STDMETHODIMP SecureOpen(const DPSESSIONDESC2* desc, DWORD flags, const DPSECURITYDESC* security,
                          const DPCREDENTIALS* credentials) override;
  STDMETHODIMP Close() override;
  STDMETHODIMP GetSessionDesc(void* buffer, DWORD* size) override;
  STDMETHODIMP SetSessionDesc(DPSESSIONDESC2* desc, DWORD flags) override;
  STDMETHODIMP GetCaps(DPCAPS* caps, DWORD flags) override;

  // enumerations.cpp
  STDMETHODIMP EnumSessions(DPSESSIONDESC2* desc, DWORD timeout_ms, LPDPENUMSESSIONSCALLBACK2 callback,
                            void* context, DWORD flags) override;
  STDMETHODIMP EnumPlayers(GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                           DWORD flags) override {
    return enumerate(false, std::nullopt, instance, callback, context, flags);
  }
  STDMETHODIMP EnumGroups(GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                          DWORD flags) override {
    return enumerate(true, std::nullopt, instance, callback, context, flags);
  }
  STDMETHODIMP EnumGroupPlayers(DPID group, GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                DWORD flags) override {
    return enumerate(false, group, instance, callback, context, flags);
  }
  STDMETHODIMP EnumGroupsInGroup(DPID group, GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                 DWORD flags) override {
    return enumerate(true, group, instance, callback, context, flags);
  }

  // players.cpp
  STDMETHODIMP CreatePlayer(DPID* id, DPNAME* name, HANDLE event, void* data, DWORD size,
                            DWORD flags) override;
  STDMETHODIMP CreateGroup(DPID* id, DPNAME* name, void* data, DWORD size, DWORD flags) override {
    return create_group(0, id, name, data, size, flags);
  }
  STDMETHODIMP CreateGroupInGroup(DPID parent, DPID* id, DPNAME* name, void* data, DWORD size,
                                  DWORD flags) override;
  STDMETHODIMP DestroyPlayer(DPID id) override { return destroy(id, false); }
  STDMETHODIMP DestroyGroup(DPID id) override { return destroy(id, true); }
  STDMETHODIMP AddPlayerToGroup(DPID group, DPID player) override { return link(group, player, false, true); }
  STDMETHODIMP DeletePlayerFromGroup(DPID group, DPID player) override {
    return link(group, player, false, false);
  }
  STDMETHODIMP AddGroupToGroup(DPID parent, DPID group) override { return link(parent, group, true, true); }
  STDMETHODIMP DeleteGroupFromGroup(DPID parent, DPID group) override {
    return link(parent, group, true, false);
  }
  STDMETHODIMP GetPlayerData(DPID id, void* buffer, DWORD* size, DWORD flags) override {
    return get_data(id, false, buffer, size, flags);
  }
  STDMETHODIMP GetGroupData(DPID id, void* buffer, DWORD* size, DWORD flags) override {
    return get_data(id, true, buffer, size, flags);
  }
  STDMETHODIMP SetPlayerData(DPID id, void* data, DWORD size, DWORD flags) override {
    return set_data(id, false, data, size, flags);
  }
  STDMETHODIMP SetGroupData(DPID id, void* data, DWORD size, DWORD flags) override {
    return set_data(id, true, data, size, flags);
  }
  STDMETHODIMP GetPlayerName(DPID id, void* buffer, DWORD* size) override {
    return get_name(id, false, buffer, size);
  }
  STDMETHODIMP GetGroupName(DPID id, void* buffer, DWORD* size) override {
    return get_name(id, true, buffer, size);
  }
  STDMETHODIMP SetPlayerName(DPID id, DPNAME* name, DWORD flags) override {
    return set_name(id, false, name, flags);
  }
  STDMETHODIMP SetGroupName(DPID id, DPNAME* name, DWORD flags) override {
    return set_name(id, true, name, flags);
  }
  STDMETHODIMP GetPlayerFlags(DPID id, DWORD* flags) override { return get_flags(id, false, flags); }
  STDMETHODIMP GetGroupFlags(DPID id, DWORD* flags) override { return get_flags(id, true, flags); }
  STDMETHODIMP GetPlayerAddress(DPID id, void* buffer, DWORD* size) override;
  STDMETHODIMP GetPlayerCaps(DPID id, DPCAPS* caps, DWORD flags) override;
  STDMETHODIMP GetPlayerAccount(DPID id, DWORD flags, void* buffer, DWORD* size) override;
  STDMETHODIMP GetGroupParent(DPID id, DPID* parent) override;

  // As on Windows, these work only in a session of a lobby server.
  STDMETHODIMP GetGroupOwner(DPID id, DPID* /*owner*/) override {
    return refuse_lobby_call(id, "GetGroupOwner");
  }
  STDMETHODIMP SetGroupOwner(DPID id, DPID /*owner*/) override {
    return refuse_lobby_call(id, "SetGroupOwner");
  }
  STDMETHODIMP GetGroupConnectionSettings(DWORD /*flags*/, DPID id, void* /*buffer*/,
                                          DWORD* /*size*/) override {
    return refuse_lobby_call(id, "GetGroupConnectionSettings");
  }
  STDMETHODIMP SetGroupConnectionSettings(DWORD /*flags*/, DPID id, DPLCONNECTION* /*connection*/) override {
    return refuse_lobby_call(id, "SetGroupConnectionSettings");
  }
  STDMETHODIMP StartSession(DWORD /*flags*/, DPID id) override {
    return refuse_lobby_call(id, "StartSession");
  }

  // messages.cpp
  STDMETHODIMP Send(DPID from, DPID to, DWORD flags, void* data, DWORD size) override;
  STDMETHODIMP SendEx(DPID from, DPID to, DWORD flags, void* data, DWORD size, DWORD priority,
                      DWORD timeout_ms, void* context, DWORD* id) override;
  STDMETHODIMP SendChatMessage(DPID from, DPID to, DWORD flags, DPCHAT* chat) override;
  STDMETHODIMP Receive(DPID* from, DPID* to, DWORD flags, void* buffer, DWORD* size) override;
  STDMETHODIMP GetMessageCount(DPID player, DWORD* count) override;
  STDMETHODIMP GetMessageQueue(DPID from, DPID to, DWORD flags, DWORD* count, DWORD* bytes) override;
  // Nothing to cancel: every message has been sent when Send() or SendEx() returns.
  STDMETHODIMP CancelMessage(DWORD /*id*/, DWORD /*flags*/) override { return DP_OK; }
  STDMETHODIMP CancelPriority(DWORD least, DWORD most, DWORD /*flags*/) override {
    return least <= most && most <= DPSEND_MAX_PRI ? DP_OK : DPERR_INVALIDPRIORITY;
  }

 private:
  using Entry = DPlayRoster::Entry;

  // Runs `action` with the lock held and the copy of the session up to date.
  template <typename Action>
  HRESULT with_state(Action action) {
    const std::lock_guard lock(state_.mutex);
    if (state_.handle == 0) return DPERR_UNINITIALIZED;
    state_.fetch();
    return action();
  }

  template <typename Action>
  HRESULT with_entry(DPID id, bool is_group, Action action) {
    return with_state([&]() -> HRESULT {
      if (Entry* entry = state_.roster.find_visible(id, is_group)) return action(*entry);
      return is_group ? DPERR_INVALIDGROUP : DPERR_INVALIDPLAYER;
    });
  }

  HRESULT open(SessionOp op, const SessionRecord& session, bool waits);
  HRESULT host(SessionRecord session, bool waits);
  HRESULT join(SessionRecord session, bool waits, DWORD listing_timeout_ms);

  HRESULT list_sessions(const SessionRecord& wish, bool waits, std::vector<SessionRecord>& sessions);
  HRESULT search(const SessionRecord& wish, DWORD timeout_ms, DWORD flags);
  HRESULT preview(const GUID& instance, DPlayRoster& roster);
  HRESULT enumerate(bool groups, std::optional<DPID> group, const GUID* instance,
                    LPDPENUMPLAYERSCALLBACK2 callback, void* context, DWORD flags);

  HRESULT create(SessionRecord entry, DPID* id, const DPNAME* name, const void* data, DWORD size);
  HRESULT create_group(DPID parent, DPID* id, const DPNAME* name, const void* data, DWORD size, DWORD flags);
  HRESULT destroy(DPID id, bool is_group);
  HRESULT link(DPID group, DPID member, bool is_shortcut, bool is_added);
  HRESULT get_data(DPID id, bool is_group, void* buffer, DWORD* size, DWORD flags);
  HRESULT set_data(DPID id, bool is_group, const void* data, DWORD size, DWORD flags);
  HRESULT get_name(DPID id, bool is_group, void* buffer, DWORD* size);
  HRESULT set_name(DPID id, bool is_group, const DPNAME* name, DWORD flags);
  HRESULT get_flags(DPID id, bool is_group, DWORD* flags);
  HRESULT refuse_lobby_call(DPID group, const char* method);

  HRESULT send(DPID from, DPID to, DWORD flags, std::optional<ByteView> data, uint32_t marks = 0);

  DPlayState& state_;
  DPlayForm form_;
  bool wide_;  // text is Unicode, not ANSI
};

}  // namespace relan::windows::dll
