// The exports of dplayx.dll, and COM hooks that create the DirectPlay and DirectPlayLobby classes.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/dplay/providers.h"

namespace relan::windows::dll {
namespace {

using MakeObject = HRESULT (*)(REFIID, void**);

HRESULT create(MakeObject make, IUnknown* outer, REFIID id, void** result) {
  if (!is_pointer_output(result)) return DPERR_INVALIDPARAMS;
  *result = nullptr;
  return outer != nullptr ? CLASS_E_NOAGGREGATION : make(id, result);
}

// One static instance per COM class, so reference counts are ignored.
class ClassFactory final : public IClassFactory {
 public:
  explicit ClassFactory(MakeObject make) noexcept : make_(make) {}

  STDMETHODIMP QueryInterface(REFIID id, void** result) override {
    if (!can_read(&id) || !is_pointer_output(result)) return E_INVALIDARG;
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
  MakeObject make_;
};

ClassFactory* factory_for(REFCLSID which) {
  if (!can_read(&which)) return nullptr;
  static ClassFactory play(make_directplay);
  static ClassFactory lobby(make_lobby);
  if (which == CLSID_DirectPlay) return &play;
  return which == CLSID_DirectPlayLobby ? &lobby : nullptr;
}

template <typename Char, typename Callback>
HRESULT list_providers(Callback callback, void* context) {
  if (!is_callback(callback)) return DPERR_INVALIDPARAMS;
  // Never freed, since games keep the pointers.
  static auto* const kept = [] {
    auto* const list = new std::vector<std::pair<GUID, std::basic_string<Char>>>;
    for (const ServiceProvider& provider : kProviders)
      list->emplace_back(provider.guid, from_utf8<Char>(provider.name));
    return list;
  }();
  for (auto& [guid, name] : *kept) {
    if (callback(&guid, name.data(), 6, 0, context) == 0) break;  // version 6.0
  }
  return DP_OK;
}

void* original_create = nullptr;
void* original_create_ex = nullptr;
void* original_get_class = nullptr;

HRESULT WINAPI CoCreateInstance(REFCLSID which, IUnknown* outer, DWORD context, REFIID id, void** result) {
  if (ClassFactory* factory = factory_for(which)) return factory->CreateInstance(outer, id, result);
  return reinterpret_cast<decltype(&::CoCreateInstance)>(original_create)(which, outer, context, id, result);
}

HRESULT WINAPI CoCreateInstanceEx(REFCLSID which, IUnknown* outer, DWORD context, COSERVERINFO* server,
                                  DWORD count, MULTI_QI* results) {
  ClassFactory* factory = factory_for(which);
  if (factory == nullptr)
    return reinterpret_cast<decltype(&::CoCreateInstanceEx)>(original_create_ex)(which, outer, context,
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
  if (ClassFactory* factory = factory_for(which)) return factory->QueryInterface(id, result);
  return reinterpret_cast<decltype(&::CoGetClassObject)>(original_get_class)(which, context, server, id,
                                                                             result);
}

}  // namespace

extern "C" {

HRESULT WINAPI relan_DirectPlayCreate(GUID* provider, IDirectPlay** result, IUnknown* outer) {
  if (!can_read(provider)) return DPERR_INVALIDPARAMS;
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
  ClassFactory* factory = factory_for(which);
  return factory == nullptr ? CLASS_E_CLASSNOTAVAILABLE : factory->QueryInterface(id, result);
}

}  // extern "C"

ApiHooks directplay_hooks() {
  return {RELAN_HOOK_AS(DirectPlayCreate, relan_DirectPlayCreate),
          RELAN_HOOK_AS(DirectPlayEnumerateA, relan_DirectPlayEnumerateA),
          RELAN_HOOK_AS(DirectPlayEnumerateW, relan_DirectPlayEnumerateW),
          RELAN_HOOK_AS(DirectPlayLobbyCreateA, relan_DirectPlayLobbyCreateA),
          RELAN_HOOK_AS(DirectPlayLobbyCreateW, relan_DirectPlayLobbyCreateW),
          RELAN_HOOK_AS(DllGetClassObject, relan_DllGetClassObject),
          make_hook<decltype(::DirectPlayEnumerateA)>("DirectPlayEnumerate", relan_DirectPlayEnumerateA)};
}

ApiHooks com_hooks() {
  return {RELAN_HOOK_AS(CoCreateInstance, dll::CoCreateInstance, &original_create),
          RELAN_HOOK_AS(CoCreateInstanceEx, dll::CoCreateInstanceEx, &original_create_ex),
          RELAN_HOOK_AS(CoGetClassObject, dll::CoGetClassObject, &original_get_class)};
}

}  // namespace relan::windows::dll
