// The DirectPlay object. Its first interface, that of DirectX 1 and 2, only leads to the others.
#include <atomic>

#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {
namespace {

class Object final : public IDirectPlay {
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
      const std::lock_guard held(peer_->lock);
      peer_->release();
    }
    delete this;
    return 0;
  }

  STDMETHODIMP Close() override { return ansi_.Close(); }
  STDMETHODIMP GetCaps(DPCAPS* caps) override { return ansi_.GetCaps(caps, 0); }

  // NOLINTBEGIN(readability-named-parameter)
  STDMETHODIMP Initialize(GUID*) override { return DPERR_ALREADYINITIALIZED; }
  STDMETHODIMP AddPlayerToGroup(DPID, DPID) override { return old(); }
  STDMETHODIMP CreatePlayer(DPID*, char*, char*, HANDLE*) override { return old(); }
  STDMETHODIMP CreateGroup(DPID*, char*, char*) override { return old(); }
  STDMETHODIMP DeletePlayerFromGroup(DPID, DPID) override { return old(); }
  STDMETHODIMP DestroyPlayer(DPID) override { return old(); }
  STDMETHODIMP DestroyGroup(DPID) override { return old(); }
  STDMETHODIMP EnableNewPlayers(BOOL) override { return old(); }
  STDMETHODIMP EnumGroupPlayers(DPID, LPDPENUMPLAYERSCALLBACK, void*, DWORD) override { return old(); }
  STDMETHODIMP EnumGroups(DWORD, LPDPENUMPLAYERSCALLBACK, void*, DWORD) override { return old(); }
  STDMETHODIMP EnumPlayers(DWORD, LPDPENUMPLAYERSCALLBACK, void*, DWORD) override { return old(); }
  STDMETHODIMP EnumSessions(DPSESSIONDESC*, DWORD, LPDPENUMSESSIONSCALLBACK, void*, DWORD) override {
    return old();
  }
  STDMETHODIMP GetMessageCount(DPID, DWORD*) override { return old(); }
  STDMETHODIMP GetPlayerCaps(DPID, DPCAPS*) override { return old(); }
  STDMETHODIMP GetPlayerName(DPID, char*, DWORD*, char*, DWORD*) override { return old(); }
  STDMETHODIMP Open(DPSESSIONDESC*) override { return old(); }
  STDMETHODIMP Receive(DPID*, DPID*, DWORD, void*, DWORD*) override { return old(); }
  STDMETHODIMP SaveSession(char*) override { return old(); }
  STDMETHODIMP Send(DPID, DPID, DWORD, void*, DWORD) override { return old(); }
  STDMETHODIMP SetPlayerName(DPID, char*, char*) override { return old(); }
  // NOLINTEND(readability-named-parameter)

 private:
  static HRESULT old() { return lack("the first IDirectPlay"); }

  std::atomic<ULONG> references_ = 1;
  std::shared_ptr<Peer> peer_ = std::make_shared<Peer>();
  Interface ansi_{*this, *peer_, false};
  Interface wide_{*this, *peer_, true};
};

}  // namespace

IUnknown* make_directplay() { return new Object; }

}  // namespace relan::windows::dll
