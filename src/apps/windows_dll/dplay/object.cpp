// The DirectPlay COM object. Most methods of the first IDirectPlay (DirectX 1 and 2) are stubs. Games call
// its QueryInterface() to get the later interfaces.
#include <atomic>

#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {
namespace {

class DPlayObject final : public IDirectPlay {
 public:
  STDMETHODIMP QueryInterface(REFIID id, void** result) override {
    if (result == nullptr) return DPERR_INVALIDPARAMS;
    *result = nullptr;
    if (id == IID_IUnknown || id == IID_IDirectPlay) *result = this;
    if (id == IID_IDirectPlay2 || id == IID_IDirectPlay3 || id == IID_IDirectPlay4) *result = &wide_;
    if (id == IID_IDirectPlay2A || id == IID_IDirectPlay3A || id == IID_IDirectPlay4A) *result = &ansi_;
    if (*result == nullptr) return E_NOINTERFACE;
    AddRef();
    return S_OK;
  }

  STDMETHODIMP_(ULONG) AddRef() override { return ++references_; }

  STDMETHODIMP_(ULONG) Release() override {
    const ULONG left = --references_;
    if (left > 0) return left;
    {
      const std::lock_guard lock(state_->mutex);
      state_->release();
    }
    delete this;
    return 0;
  }

  STDMETHODIMP Close() override { return ansi_.Close(); }
  STDMETHODIMP GetCaps(DPCAPS* caps) override { return ansi_.GetCaps(caps, 0); }

  // NOLINTBEGIN(readability-named-parameter)
  STDMETHODIMP Initialize(GUID*) override { return DPERR_ALREADYINITIALIZED; }
  STDMETHODIMP AddPlayerToGroup(DPID, DPID) override { return stub(); }
  STDMETHODIMP CreatePlayer(DPID*, char*, char*, HANDLE*) override { return stub(); }
  STDMETHODIMP CreateGroup(DPID*, char*, char*) override { return stub(); }
  STDMETHODIMP DeletePlayerFromGroup(DPID, DPID) override { return stub(); }
  STDMETHODIMP DestroyPlayer(DPID) override { return stub(); }
  STDMETHODIMP DestroyGroup(DPID) override { return stub(); }
  STDMETHODIMP EnableNewPlayers(BOOL) override { return stub(); }
  STDMETHODIMP EnumGroupPlayers(DPID, LPDPENUMPLAYERSCALLBACK, void*, DWORD) override { return stub(); }
  STDMETHODIMP EnumGroups(DWORD, LPDPENUMPLAYERSCALLBACK, void*, DWORD) override { return stub(); }
  STDMETHODIMP EnumPlayers(DWORD, LPDPENUMPLAYERSCALLBACK, void*, DWORD) override { return stub(); }
  STDMETHODIMP EnumSessions(DPSESSIONDESC*, DWORD, LPDPENUMSESSIONSCALLBACK, void*, DWORD) override {
    return stub();
  }
  STDMETHODIMP GetMessageCount(DPID, DWORD*) override { return stub(); }
  STDMETHODIMP GetPlayerCaps(DPID, DPCAPS*) override { return stub(); }
  STDMETHODIMP GetPlayerName(DPID, char*, DWORD*, char*, DWORD*) override { return stub(); }
  STDMETHODIMP Open(DPSESSIONDESC*) override { return stub(); }
  STDMETHODIMP Receive(DPID*, DPID*, DWORD, void*, DWORD*) override { return stub(); }
  STDMETHODIMP SaveSession(char*) override { return stub(); }
  STDMETHODIMP Send(DPID, DPID, DWORD, void*, DWORD) override { return stub(); }
  STDMETHODIMP SetPlayerName(DPID, char*, char*) override { return stub(); }
  // NOLINTEND(readability-named-parameter)

 private:
  static HRESULT stub() { return unsupported("the first IDirectPlay"); }

  std::atomic<ULONG> references_ = 1;
  std::shared_ptr<DPlayState> state_ = std::make_shared<DPlayState>();
  DPlayInterface ansi_{*this, *state_, false};
  DPlayInterface wide_{*this, *state_, true};
};

}  // namespace

IUnknown* make_directplay() { return new DPlayObject; }

}  // namespace relan::windows::dll
