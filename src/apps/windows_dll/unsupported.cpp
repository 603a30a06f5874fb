// The name, service and adapter calls that relan refuses.
#include "apps/windows_dll/broker_call.h"
// These need the WinSock headers above.
#include <iphlpapi.h>
#include <nspapi.h>
// Needs iphlpapi.h.
#include <icmpapi.h>

#include "apps/windows_dll/stub.h"

namespace relan::windows::dll {

#define RELAN_FAILS(name) RELAN_STUB(name, SOCKET_ERROR, WSAEOPNOTSUPP)
#define RELAN_FINDS_NO_SERVICE(name) RELAN_STUB(name, SOCKET_ERROR, WSASERVICE_NOT_FOUND)
#define RELAN_UNSUPPORTED(name) RELAN_STUB(name, ERROR_NOT_SUPPORTED, ERROR_NOT_SUPPORTED)

ApiHooks unsupported_socket_hooks() {
  return {RELAN_FAILS(WSASetServiceA),
          RELAN_FAILS(WSASetServiceW),
          RELAN_FAILS(SetServiceA),
          RELAN_FAILS(SetServiceW),
          RELAN_FAILS(WSAProviderConfigChange),
          RELAN_FAILS(WSANSPIoctl),
          RELAN_FINDS_NO_SERVICE(GetAddressByNameA),
          RELAN_FINDS_NO_SERVICE(GetAddressByNameW),
          RELAN_FINDS_NO_SERVICE(GetServiceA),
          RELAN_FINDS_NO_SERVICE(GetServiceW),
          RELAN_STUB(SetAddrInfoExA, WSAEOPNOTSUPP, WSAEOPNOTSUPP),
          RELAN_STUB(SetAddrInfoExW, WSAEOPNOTSUPP, WSAEOPNOTSUPP),
          RELAN_STUB(WSAConnectByList, FALSE, WSAEOPNOTSUPP),
          RELAN_STUB(WSAGetQOSByName, FALSE, WSAEINVAL)};
}

ApiHooks unsupported_adapter_hooks() {
  return {RELAN_UNSUPPORTED(GetTcpTable),
          RELAN_UNSUPPORTED(GetUdpTable),
          RELAN_UNSUPPORTED(GetIfEntry2),
          RELAN_UNSUPPORTED(GetIpNetTable2),
          RELAN_UNSUPPORTED(GetIfTable2),
          RELAN_UNSUPPORTED(GetIfTable2Ex),
          RELAN_UNSUPPORTED(GetUnicastIpAddressTable),
          RELAN_UNSUPPORTED(GetIpInterfaceTable),
          RELAN_UNSUPPORTED(GetIpForwardTable2),
          RELAN_UNSUPPORTED(GetBestRoute2),
          RELAN_STUB(Icmp6CreateFile, -1, ERROR_NOT_SUPPORTED)};
}

}  // namespace relan::windows::dll
