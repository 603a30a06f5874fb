// The calls that would reach the real network, or show it, and that we do not offer. Each fails as it is
// documented to, and is told of once.
#include "apps/windows_dll/call.h"
// They need that first.
#include <iphlpapi.h>
#include <nspapi.h>
// And so does this.
#include <icmpapi.h>

#include "apps/windows_dll/exports.h"

namespace relan::windows::dll {
namespace {

template <size_t Size>
struct Name {
  constexpr Name(const char (&given)[Size]) { std::copy_n(given, Size, text); }  // NOLINT(*-avoid-c-arrays)

  char text[Size]{};  // NOLINT(*-avoid-c-arrays)
};

template <Name Called, intptr_t Result, DWORD Error, typename Function>
struct Lack;

template <Name Called, intptr_t Result, DWORD Error, typename Value, typename... Arguments>
struct Lack<Called, Result, Error, Value WINAPI(Arguments...)> {
  static Value WINAPI call(Arguments... /*arguments*/) {
    note_lack(Called.text);
    SetLastError(Error);
    return (Value)Result;  // NOLINT(*-cstyle-cast,*-no-int-to-ptr): it is a number or a handle
  }
};

// MinGW does not declare it.
using SendEchoFrom = DWORD WINAPI(HANDLE, HANDLE, void*, void*, IPAddr, IPAddr, void*, WORD, void*, void*,
                                  DWORD, DWORD);

}  // namespace

#define RELAN_LACKS(name, result, error) RELAN_AS(name, Lack<#name, result, error, decltype(::name)>::call)
#define RELAN_FAILS(name) RELAN_LACKS(name, SOCKET_ERROR, WSAEOPNOTSUPP)
#define RELAN_FINDS_NO_SERVICE(name) RELAN_LACKS(name, SOCKET_ERROR, WSASERVICE_NOT_FOUND)
#define RELAN_UNSUPPORTED(name) RELAN_LACKS(name, ERROR_NOT_SUPPORTED, ERROR_NOT_SUPPORTED)

Exports lacking_socket_exports() {
  static const std::array kList{RELAN_FAILS(WSAJoinLeaf),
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
                                RELAN_LACKS(WSAConnectByNameA, FALSE, WSAEOPNOTSUPP),
                                RELAN_LACKS(WSAConnectByNameW, FALSE, WSAEOPNOTSUPP),
                                RELAN_LACKS(WSAConnectByList, FALSE, WSAEOPNOTSUPP),
                                RELAN_LACKS(WSAGetQOSByName, FALSE, WSAEINVAL),
                                RELAN_LACKS(GetAddrInfoExA, WSANO_RECOVERY, WSANO_RECOVERY),
                                RELAN_LACKS(GetAddrInfoExW, WSANO_RECOVERY, WSANO_RECOVERY)};
  return kList;
}

Exports lacking_adapter_exports() {
  static const std::array kList{
      RELAN_UNSUPPORTED(GetIfEntry),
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
      RELAN_LACKS(GetRTTAndHopCount, FALSE, ERROR_NOT_SUPPORTED),
      RELAN_LACKS(IcmpSendEcho2, 0, ERROR_NOT_SUPPORTED),
      stand_in<SendEchoFrom>("IcmpSendEcho2Ex",
                             Lack<"IcmpSendEcho2Ex", 0, ERROR_NOT_SUPPORTED, SendEchoFrom>::call),
      RELAN_LACKS(Icmp6CreateFile, -1, ERROR_NOT_SUPPORTED)};
  return kList;
}

}  // namespace relan::windows::dll
