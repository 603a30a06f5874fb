// The name, service and adapter calls that relan refuses.
#include "apps/windows_dll/broker_call.h"
// These need the WinSock headers above.
#include <iphlpapi.h>
#include <nspapi.h>
// Needs iphlpapi.h.
#include <icmpapi.h>

#include "apps/windows_dll/stub.h"

namespace relan::windows::dll {
namespace {

// The type of IcmpSendEcho2Ex(), which MinGW does not declare.
using SendEchoFrom = DWORD WINAPI(HANDLE, HANDLE, void*, void*, IPAddr, IPAddr, void*, WORD, void*, void*,
                                  DWORD, DWORD);

}  // namespace

#define RELAN_FAILS(name) RELAN_STUB(name, SOCKET_ERROR, WSAEOPNOTSUPP)
#define RELAN_FINDS_NO_SERVICE(name) RELAN_STUB(name, SOCKET_ERROR, WSASERVICE_NOT_FOUND)
#define RELAN_UNSUPPORTED(name) RELAN_STUB(name, ERROR_NOT_SUPPORTED, ERROR_NOT_SUPPORTED)

ApiHooks unsupported_socket_hooks() {
  return {RELAN_FAILS(WSASetServiceA),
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
