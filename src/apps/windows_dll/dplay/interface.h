// The DirectPlay COM interface that games call, and its service providers. An "entry" is a player or a group.
#pragma once

#include "apps/windows_dll/dplay/state.h"

namespace relan::windows::dll {

struct ServiceProvider {
  const GUID& guid;
  const char* name;
};

// Games look for a service provider by GUID, and some by name.
inline const std::array<ServiceProvider, 2> kProviders{
    {{DPSPGUID_IPX, "IPX Connection For DirectPlay"},
     {DPSPGUID_TCPIP, "Internet TCP/IP Connection For DirectPlay"}}};

// Each returns a new object with one reference.
IUnknown* make_directplay();
IUnknown* make_lobby();

inline HRESULT unsupported(const char* feature, HRESULT result = DPERR_UNSUPPORTED) {
  log_unsupported(feature);
  return result;
}

// Implements IDirectPlay2, 3 and 4 (each extends the previous one), in ANSI or Unicode.
class DPlayInterface final : public IDirectPlay4 {
 public:
  DPlayInterface(IUnknown& object, DPlayState& state, bool wide)
      : object_(object), state_(state), wide_(wide) {}

  STDMETHODIMP QueryInterface(REFIID id, void** result) override {
    return object_.QueryInterface(id, result);
  }
  STDMETHODIMP_(ULONG) AddRef() override { return object_.AddRef(); }
  STDMETHODIMP_(ULONG) Release() override { return object_.Release(); }

  // sessions.cpp
  STDMETHODIMP EnumConnections(const GUID* application, LPDPENUMCONNECTIONSCALLBACK callback, void* context,
                               DWORD flags) override;
  STDMETHODIMP InitializeConnection(void* address, DWORD flags) override;
  STDMETHODIMP Initialize(GUID* /*provider*/) override { return DPERR_ALREADYINITIALIZED; }
  STDMETHODIMP EnumSessions(DPSESSIONDESC2* desc, DWORD timeout_ms, LPDPENUMSESSIONSCALLBACK2 callback,
                            void* context, DWORD flags) override;
  STDMETHODIMP Open(DPSESSIONDESC2* desc, DWORD flags) override {
    return SecureOpen(desc, flags, nullptr, nullptr);
  }
  STDMETHODIMP SecureOpen(const DPSESSIONDESC2* desc, DWORD flags, const DPSECURITYDESC* security,
                          const DPCREDENTIALS* credentials) override;
  STDMETHODIMP Close() override;
  STDMETHODIMP GetSessionDesc(void* buffer, DWORD* size) override;
  STDMETHODIMP SetSessionDesc(DPSESSIONDESC2* desc, DWORD flags) override;
  STDMETHODIMP GetCaps(DPCAPS* caps, DWORD flags) override;

  // players.cpp
  STDMETHODIMP CreatePlayer(DPID* id, DPNAME* name, HANDLE event, void* data, DWORD size,
                            DWORD flags) override;
  STDMETHODIMP CreateGroup(DPID* id, DPNAME* name, void* data, DWORD size, DWORD flags) override;
  STDMETHODIMP DestroyPlayer(DPID id) override { return destroy(id, false); }
  STDMETHODIMP DestroyGroup(DPID id) override { return destroy(id, true); }
  STDMETHODIMP AddPlayerToGroup(DPID group, DPID player) override { return link(group, player, true); }
  STDMETHODIMP DeletePlayerFromGroup(DPID group, DPID player) override { return link(group, player, false); }
  STDMETHODIMP EnumPlayers(GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                           DWORD flags) override;
  STDMETHODIMP EnumGroups(GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                          DWORD flags) override;
  STDMETHODIMP EnumGroupPlayers(DPID group, GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                DWORD flags) override;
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
  STDMETHODIMP GetGroupParent(DPID id, DPID* parent) override;
  STDMETHODIMP EnumGroupsInGroup(DPID id, GUID* instance, LPDPENUMPLAYERSCALLBACK2 callback, void* context,
                                 DWORD flags) override;

  // messages.cpp
  STDMETHODIMP Send(DPID from, DPID to, DWORD flags, void* data, DWORD size) override;
  STDMETHODIMP SendEx(DPID from, DPID to, DWORD flags, void* data, DWORD size, DWORD priority,
                      DWORD timeout_ms, void* context, DWORD* id) override;
  STDMETHODIMP Receive(DPID* from, DPID* to, DWORD flags, void* buffer, DWORD* size) override;
  STDMETHODIMP GetMessageCount(DPID player, DWORD* count) override;
  STDMETHODIMP GetMessageQueue(DPID from, DPID to, DWORD flags, DWORD* count, DWORD* bytes) override;
  // Nothing to cancel: every message has been sent when Send() or SendEx() returns.
  STDMETHODIMP CancelMessage(DWORD /*id*/, DWORD /*flags*/) override { return DP_OK; }
  STDMETHODIMP CancelPriority(DWORD least, DWORD most, DWORD /*flags*/) override {
    return least <= most && most <= DPSEND_MAX_PRI ? DP_OK : DPERR_INVALIDPRIORITY;
  }

  // NOLINTBEGIN(readability-named-parameter): the methods below are for lobby servers and secure sessions
  STDMETHODIMP AddGroupToGroup(DPID, DPID) override { return unsupported("AddGroupToGroup"); }
  STDMETHODIMP CreateGroupInGroup(DPID, DPID*, DPNAME*, void*, DWORD, DWORD) override {
    return unsupported("CreateGroupInGroup", DPERR_CANTCREATEGROUP);
  }
  STDMETHODIMP DeleteGroupFromGroup(DPID, DPID) override {
    return unsupported("DeleteGroupFromGroup", DPERR_INVALIDGROUP);
  }
  STDMETHODIMP GetGroupConnectionSettings(DWORD, DPID, void*, DWORD*) override {
    return unsupported("GetGroupConnectionSettings");
  }
  STDMETHODIMP SetGroupConnectionSettings(DWORD, DPID, DPLCONNECTION*) override {
    return unsupported("SetGroupConnectionSettings");
  }
  STDMETHODIMP StartSession(DWORD, DPID) override { return unsupported("StartSession"); }
  STDMETHODIMP SendChatMessage(DPID, DPID, DWORD, DPCHAT*) override { return unsupported("SendChatMessage"); }
  STDMETHODIMP GetPlayerAccount(DPID, DWORD, void*, DWORD*) override {
    return unsupported("GetPlayerAccount");
  }
  STDMETHODIMP GetGroupOwner(DPID, DPID*) override { return unsupported("GetGroupOwner"); }
  STDMETHODIMP SetGroupOwner(DPID, DPID) override { return unsupported("SetGroupOwner"); }
  // NOLINTEND(readability-named-parameter)

 private:
  HRESULT list_sessions(const GUID& application, bool waits, std::vector<relan_session_desc>& sessions);
  HRESULT host(relan_session_desc session, bool waits);
  HRESULT join(const relan_session_desc& desc, bool waits);

  template <typename Action>
  HRESULT with_entry(DPID id, bool is_group, Action action);
  HRESULT create(relan_dp_entry& entry, DPID* id, const DPNAME* name, const void* data, DWORD size);
  HRESULT destroy(DPID id, bool is_group);
  HRESULT link(DPID group, DPID player, bool linked);
  HRESULT enumerate(DPID group, bool groups, LPDPENUMPLAYERSCALLBACK2 callback, void* context, DWORD flags);
  HRESULT get_data(DPID id, bool is_group, void* buffer, DWORD* size, DWORD flags);
  HRESULT set_data(DPID id, bool is_group, const void* data, DWORD size, DWORD flags);
  HRESULT get_name(DPID id, bool is_group, void* buffer, DWORD* size);
  HRESULT set_name(DPID id, bool is_group, const DPNAME* name, DWORD flags);
  HRESULT get_flags(DPID id, bool is_group, DWORD* flags);
  // If `result` is DP_OK, queues the system message for a local change. Returns `result`.
  HRESULT notify_local(HRESULT result, DWORD type, const relan_dp_entry& entry, DPID group = 0);

  IUnknown& object_;  // the COM object that owns this interface
  DPlayState& state_;
  bool wide_;  // text is Unicode, not ANSI
};

}  // namespace relan::windows::dll
