// dplayx.dll's functions, and its two classes of COM.
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/exports.h"

namespace relan::windows::dll {
namespace {

HRESULT create(IUnknown* (*make)(), IUnknown* outer, REFIID id, void** result) {
  if (result == nullptr) return DPERR_INVALIDPARAMS;
  *result = nullptr;
  if (outer != nullptr) return CLASS_E_NOAGGREGATION;
  IUnknown* object = make();
  const HRESULT outcome = object->QueryInterface(id, result);
  object->Release();
  return outcome;
}

// There is one for each class, for good.
class Factory final : public IClassFactory {
 public:
  explicit Factory(IUnknown* (*make)()) noexcept : make_(make) {}

  STDMETHODIMP QueryInterface(REFIID id, void** result) override {
    *result = id == IID_IUnknown || id == IID_IClassFactory ? this : nullptr;
    return *result != nullptr ? S_OK : E_NOINTERFACE;
  }
  STDMETHODIMP_(ULONG) AddRef() override { return 2; }
  STDMETHODIMP_(ULONG) Release() override { return 1; }
  STDMETHODIMP CreateInstance(IUnknown* outer, REFIID id, void** result) override {
    return create(make_, outer, id, result);
  }
  STDMETHODIMP LockServer(BOOL /*locked*/) override { return S_OK; }

 private:
  IUnknown* (*make_)();
};

Factory* factory_for(REFCLSID which) {
  static Factory play(make_directplay);
  static Factory lobby(make_lobby);
  if (which == CLSID_DirectPlay) return &play;
  return which == CLSID_DirectPlayLobby ? &lobby : nullptr;
}

template <typename Char, typename Callback>
HRESULT list_providers(Callback callback, void* context) {
  if (callback == nullptr) return DPERR_INVALIDPARAMS;
  // Games keep the pointers.
  static auto* const kept =
      new std::array{std::pair(kProviders[0].guid, from_utf8<Char>(kProviders[0].name)),
                     std::pair(kProviders[1].guid, from_utf8<Char>(kProviders[1].name))};
  for (auto& [guid, name] : *kept) {
    if (callback(&guid, name.data(), 6, 0, context) == 0) break;
  }
  return DP_OK;
}

void* system_create = nullptr;
void* system_create_many = nullptr;
void* system_get_class = nullptr;

HRESULT WINAPI CoCreateInstance(REFCLSID which, IUnknown* outer, DWORD context, REFIID id, void** result) {
  if (Factory* factory = factory_for(which)) return factory->CreateInstance(outer, id, result);
  return reinterpret_cast<decltype(&::CoCreateInstance)>(system_create)(which, outer, context, id, result);
}

HRESULT WINAPI CoCreateInstanceEx(REFCLSID which, IUnknown* outer, DWORD context, COSERVERINFO* server,
                                  DWORD count, MULTI_QI* results) {
  Factory* factory = factory_for(which);
  if (factory == nullptr)
    return reinterpret_cast<decltype(&::CoCreateInstanceEx)>(system_create_many)(which, outer, context,
                                                                                 server, count, results);
  IUnknown* object = nullptr;
  if (const HRESULT outcome = factory->CreateInstance(outer, IID_IUnknown, reinterpret_cast<void**>(&object));
      outcome != S_OK)
    return outcome;
  DWORD found = 0;
  for (MULTI_QI& one : std::span(results, count)) {
    one.hr = object->QueryInterface(*one.pIID, reinterpret_cast<void**>(&one.pItf));
    found += one.hr == S_OK ? 1 : 0;
  }
  object->Release();
  if (found == 0) return E_NOINTERFACE;
  return found == count ? S_OK : CO_S_NOTALLINTERFACES;
}

HRESULT WINAPI CoGetClassObject(REFCLSID which, DWORD context, void* server, REFIID id, void** result) {
  if (Factory* factory = factory_for(which)) return factory->QueryInterface(id, result);
  return reinterpret_cast<decltype(&::CoGetClassObject)>(system_get_class)(which, context, server, id,
                                                                           result);
}

}  // namespace

extern "C" {

HRESULT WINAPI relan_DirectPlayCreate(GUID* provider, IDirectPlay** result, IUnknown* outer) {
  if (provider == nullptr) return DPERR_INVALIDPARAMS;
  HRESULT outcome = create(make_directplay, outer, IID_IDirectPlay, reinterpret_cast<void**>(result));
  if (outcome != DP_OK || *provider == GUID()) return outcome;
  IDirectPlay4* play = nullptr;
  (*result)->QueryInterface(IID_IDirectPlay4, reinterpret_cast<void**>(&play));
  outcome = play->InitializeConnection(provider_address(*provider).data(), 0);
  play->Release();
  if (outcome != DP_OK) std::exchange(*result, nullptr)->Release();
  return outcome;
}

HRESULT WINAPI relan_DirectPlayEnumerateA(LPDPENUMDPCALLBACKA callback, void* context) {
  return list_providers<char>(callback, context);
}
HRESULT WINAPI relan_DirectPlayEnumerateW(LPDPENUMDPCALLBACKW callback, void* context) {
  return list_providers<wchar_t>(callback, context);
}

HRESULT WINAPI relan_DirectPlayLobbyCreateA(GUID* /*reserved*/, IDirectPlayLobby** result, IUnknown* outer,
                                            void* /*data*/, DWORD /*size*/) {
  return create(make_lobby, outer, IID_IDirectPlayLobbyA, reinterpret_cast<void**>(result));
}

HRESULT WINAPI relan_DirectPlayLobbyCreateW(GUID* /*reserved*/, IDirectPlayLobby** result, IUnknown* outer,
                                            void* /*data*/, DWORD /*size*/) {
  return create(make_lobby, outer, IID_IDirectPlayLobby, reinterpret_cast<void**>(result));
}

HRESULT WINAPI relan_DllGetClassObject(REFCLSID which, REFIID id, void** result) {
  Factory* factory = factory_for(which);
  return factory == nullptr ? CLASS_E_CLASSNOTAVAILABLE : factory->QueryInterface(id, result);
}

}  // extern "C"

Exports directplay_exports() {
  static const std::array kList{
      RELAN_AS(DirectPlayCreate, relan_DirectPlayCreate),
      RELAN_AS(DirectPlayEnumerateA, relan_DirectPlayEnumerateA),
      RELAN_AS(DirectPlayEnumerateW, relan_DirectPlayEnumerateW),
      RELAN_AS(DirectPlayLobbyCreateA, relan_DirectPlayLobbyCreateA),
      RELAN_AS(DirectPlayLobbyCreateW, relan_DirectPlayLobbyCreateW),
      RELAN_AS(DllGetClassObject, relan_DllGetClassObject),
      stand_in<decltype(::DirectPlayEnumerateA)>("DirectPlayEnumerate", relan_DirectPlayEnumerateA)};
  return kList;
}

Exports com_exports() {
  static const std::array kList{RELAN_AS(CoCreateInstance, dll::CoCreateInstance, &system_create),
                                RELAN_AS(CoCreateInstanceEx, dll::CoCreateInstanceEx, &system_create_many),
                                RELAN_AS(CoGetClassObject, dll::CoGetClassObject, &system_get_class)};
  return kList;
}

}  // namespace relan::windows::dll
