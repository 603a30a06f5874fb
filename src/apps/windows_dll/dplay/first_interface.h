#pragma once

#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {

// The first IDirectPlay (DirectX 1 and 2), on top of the later interface. Later games call only its
// QueryInterface().
class FirstInterface final : public ComInterface<IDirectPlay> {
 public:
  FirstInterface(ComObject& object, DPlayState& state)
      : ComInterface(object), state_(state), play_(object, state, DPlayForm::kFirst) {}

  STDMETHODIMP Initialize(GUID* /*provider*/) override { return DPERR_ALREADYINITIALIZED; }
  STDMETHODIMP GetCaps(DPCAPS* caps) override;
  STDMETHODIMP EnumSessions(DPSESSIONDESC* desc, DWORD timeout_ms, LPDPENUMSESSIONSCALLBACK callback,
                            void* context, DWORD flags) override;
  STDMETHODIMP Open(DPSESSIONDESC* desc) override;
  STDMETHODIMP EnableNewPlayers(BOOL enables) override;
  STDMETHODIMP Close() override { return play_.Close(); }
  STDMETHODIMP SaveSession(char* /*name*/) override { return unsupported("SaveSession"); }

  STDMETHODIMP CreatePlayer(DPID* id, char* short_name, char* long_name, HANDLE* event) override;
  STDMETHODIMP CreateGroup(DPID* id, char* short_name, char* long_name) override;
  STDMETHODIMP DestroyPlayer(DPID id) override { return play_.DestroyPlayer(id); }
  STDMETHODIMP DestroyGroup(DPID id) override { return play_.DestroyGroup(id); }
  STDMETHODIMP AddPlayerToGroup(DPID group, DPID player) override {
    return play_.AddPlayerToGroup(group, player);
  }
  STDMETHODIMP DeletePlayerFromGroup(DPID group, DPID player) override {
    return play_.DeletePlayerFromGroup(group, player);
  }
  STDMETHODIMP EnumPlayers(DWORD session, LPDPENUMPLAYERSCALLBACK callback, void* context,
                           DWORD flags) override;
  STDMETHODIMP EnumGroups(DWORD session, LPDPENUMPLAYERSCALLBACK callback, void* context,
                          DWORD flags) override;
  STDMETHODIMP EnumGroupPlayers(DPID group, LPDPENUMPLAYERSCALLBACK callback, void* context,
                                DWORD flags) override;
  STDMETHODIMP GetPlayerCaps(DPID id, DPCAPS* caps) override;
  STDMETHODIMP GetPlayerName(DPID id, char* short_name, DWORD* short_size, char* long_name,
                             DWORD* long_size) override;
  STDMETHODIMP SetPlayerName(DPID id, char* short_name, char* long_name) override;

  STDMETHODIMP Send(DPID from, DPID to, DWORD flags, void* data, DWORD size) override {
    return play_.Send(from, to, flags & DPSEND_GUARANTEED, data, size);
  }
  STDMETHODIMP Receive(DPID* from, DPID* to, DWORD flags, void* buffer, DWORD* size) override {
    return play_.Receive(from, to, flags, buffer, size);
  }
  STDMETHODIMP GetMessageCount(DPID player, DWORD* count) override {
    return play_.GetMessageCount(player, count);
  }

 private:
  // This interface knows a session by a number, which is the start of its GUID. Returns a null GUID for an
  // unknown number.
  GUID find_session(DWORD number);

  DPlayState& state_;
  DPlayInterface play_;  // never given to the game
};

}  // namespace relan::windows::dll
