/* A COM server that stands in for Windows' firewall. The variables FIREWALL_TCP and FIREWALL_UDP each say
 * "allowed", "restricted" or "blocked". It answers only questions about relan.exe. */
#include <stdlib.h>
#include <string.h>
#include <windows.h>
/* Needs windows.h. */
#include <netfw.h>

static ULONG WINAPI count_firewall(INetFwMgr* self) { return self != NULL; }

static HRESULT WINAPI query_firewall(INetFwMgr* self, REFIID id, void** result) {
  *result = self;
  return id != NULL ? S_OK : E_POINTER;
}

static HRESULT WINAPI is_port_allowed(INetFwMgr* self, BSTR program, NET_FW_IP_VERSION version, LONG port,
                                      BSTR address, NET_FW_IP_PROTOCOL protocol, VARIANT* allowed,
                                      VARIANT* restricted) {
  (void)self, (void)version, (void)address;
  const char* state = getenv(protocol == NET_FW_IP_PROTOCOL_TCP ? "FIREWALL_TCP" : "FIREWALL_UDP");
  if (state == NULL || port == 0 || wcsstr(program, L"\\relan.exe") == NULL) return E_INVALIDARG;
  V_VT(allowed) = V_VT(restricted) = VT_BOOL;
  V_BOOL(allowed) = strcmp(state, "blocked") == 0 ? VARIANT_FALSE : VARIANT_TRUE;
  V_BOOL(restricted) = strcmp(state, "allowed") == 0 ? VARIANT_FALSE : VARIANT_TRUE;
  return S_OK;
}

static INetFwMgrVtbl firewall_methods = {query_firewall, count_firewall, count_firewall,
                                         .IsPortAllowed = is_port_allowed};
static INetFwMgr firewall = {&firewall_methods};

static ULONG WINAPI count_factory(IClassFactory* self) { return self != NULL; }

static HRESULT WINAPI create(IClassFactory* self, IUnknown* outer, REFIID id, void** result) {
  (void)self, (void)outer;
  return query_firewall(&firewall, id, result);
}

static IClassFactoryVtbl factory_methods = {NULL, count_factory, count_factory, create};
static IClassFactory factory = {&factory_methods};

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
HRESULT WINAPI DllGetClassObject(REFCLSID class_id, REFIID id, void** result) {
  (void)class_id, (void)id;
  *result = &factory;
  return S_OK;
}
