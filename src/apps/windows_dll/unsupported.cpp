// Stubs for unsupported calls that would reach or reveal the real network. Each stub fails with a documented
// error, and logs its first use.
#include "apps/windows_dll/broker_call.h"
// These need the WinSock headers above.
#include <iphlpapi.h>
#include <nspapi.h>
// Needs iphlpapi.h.
#include <icmpapi.h>

#include "apps/windows_dll/api_hooks.h"

namespace relan::windows::dll {
namespace {

template <size_t Size>
struct FixedString {
  constexpr FixedString(const char (&literal)[Size]) {
    std::copy_n(literal, Size, text);
  }  // NOLINT(*-avoid-c-arrays)

  char text[Size]{};  // NOLINT(*-avoid-c-arrays)
};

template <FixedString Called, intptr_t Result, DWORD Error, typename Function>
struct Stub;

template <FixedString Called, intptr_t Result, DWORD Error, typename Value, typename... Arguments>
struct Stub<Called, Result, Error, Value WINAPI(Arguments...)> {
  static Value WINAPI call(Arguments... /*arguments*/) {
    log_unsupported(Called.text);
    SetLastError(Error);
    return (Value)Result;  // NOLINT(*-cstyle-cast,*-no-int-to-ptr): Value is a number or a handle
  }
};

// The type of IcmpSendEcho2Ex(), which MinGW does not declare.
using SendEchoFrom = DWORD WINAPI(HANDLE, HANDLE, void*, void*, IPAddr, IPAddr, void*, WORD, void*, void*,
                                  DWORD, DWORD);

}  // namespace

#define RELAN_STUB(name, result, error) \
  RELAN_HOOK_AS(name, Stub<#name, result, error, decltype(::name)>::call)
#define RELAN_FAILS(name) RELAN_STUB(name, SOCKET_ERROR, WSAEOPNOTSUPP)
#define RELAN_FINDS_NO_SERVICE(name) RELAN_STUB(name, SOCKET_ERROR, WSASERVICE_NOT_FOUND)
#define RELAN_UNSUPPORTED(name) RELAN_STUB(name, ERROR_NOT_SUPPORTED, ERROR_NOT_SUPPORTED)

ApiHooks unsupported_socket_hooks() {
  return {RELAN_FAILS(WSAJoinLeaf),
          RELAN_FAILS(WSASendMsg),
          RELAN_FAILS(WSADuplicateSocketA),
          RELAN_FAILS(WSADuplicateSocketW),
          RELAN_FAILS(WSASetServiceA),
          RELAN_FAILS(WSASetServiceW),
          RELAN_FAILS(SetServiceA),
          RELAN_FAILS(SetServiceW),
          RELAN_FAILS(WSAProviderConfigChange),
          RELAN_FINDS_NO_SERVICE(WSALookupServiceBeginA),
          RELAN_FINDS_NO_SERVICE(WSALookupServiceBeginW),
          RELAN_FINDS_NO_SERVICE(GetAddressByNameA),
          RELAN_FINDS_NO_SERVICE(GetAddressByNameW),
          RELAN_FINDS_NO_SERVICE(GetServiceA),
          RELAN_FINDS_NO_SERVICE(GetServiceW),
          RELAN_STUB(WSAConnectByNameA, FALSE, WSAEOPNOTSUPP),
          RELAN_STUB(WSAConnectByNameW, FALSE, WSAEOPNOTSUPP),
          RELAN_STUB(WSAConnectByList, FALSE, WSAEOPNOTSUPP),
          RELAN_STUB(WSAGetQOSByName, FALSE, WSAEINVAL),
          RELAN_STUB(GetAddrInfoExA, WSANO_RECOVERY, WSANO_RECOVERY),
          RELAN_STUB(GetAddrInfoExW, WSANO_RECOVERY, WSANO_RECOVERY)};
}

ApiHooks unsupported_adapter_hooks() {
  return {RELAN_UNSUPPORTED(GetIfEntry),
          RELAN_UNSUPPORTED(GetInterfaceInfo),
          RELAN_UNSUPPORTED(GetNumberOfInterfaces),
          RELAN_UNSUPPORTED(GetIpForwardTable),
          RELAN_UNSUPPORTED(GetIpNetTable),
          RELAN_UNSUPPORTED(GetBestRoute),
          RELAN_UNSUPPORTED(GetBestInterfaceEx),
          RELAN_UNSUPPORTED(GetNetworkParams),
          RELAN_UNSUPPORTED(GetPerAdapterInfo),
          RELAN_UNSUPPORTED(GetTcpTable),
          RELAN_UNSUPPORTED(GetUdpTable),
          RELAN_UNSUPPORTED(SendARP),
          RELAN_UNSUPPORTED(NotifyAddrChange),
          RELAN_UNSUPPORTED(GetIfTable2),
          RELAN_UNSUPPORTED(GetIfTable2Ex),
          RELAN_UNSUPPORTED(GetUnicastIpAddressTable),
          RELAN_UNSUPPORTED(GetIpInterfaceTable),
          RELAN_UNSUPPORTED(GetIpForwardTable2),
          RELAN_UNSUPPORTED(GetBestRoute2),
          RELAN_STUB(GetRTTAndHopCount, FALSE, ERROR_NOT_SUPPORTED),
          RELAN_STUB(IcmpSendEcho2, 0, ERROR_NOT_SUPPORTED),
          make_hook<SendEchoFrom>("IcmpSendEcho2Ex",
                                  Stub<"IcmpSendEcho2Ex", 0, ERROR_NOT_SUPPORTED, SendEchoFrom>::call),
          RELAN_STUB(Icmp6CreateFile, -1, ERROR_NOT_SUPPORTED)};
}

}  // namespace relan::windows::dll
