// Hooks for iphlpapi: the single virtual adapter, and ping.
#include "apps/windows_dll/sockets.h"
// Needs the WinSock headers above.
#include <iphlpapi.h>
// Needs iphlpapi.h.
#include <icmpapi.h>

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/text.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kLoopbackIndex = 1;
constexpr DWORD kIndex = 2;
constexpr DWORD kMtu = 1500;

winsock::AdapterInfo adapter() { return winsock::virtual_adapter(winsock::from_windows(own_address())); }

// Checks that the game's buffer can hold an `Output`, and zeroes that much. Returns zero or a Windows error.
template <typename Output>
DWORD prepare_buffer(void* out, ULONG* size, DWORD too_small) {
  if (size == nullptr) return ERROR_INVALID_PARAMETER;
  if (own_address() == 0) return ERROR_NO_DATA;
  if (out == nullptr || *size < sizeof(Output)) {
    *size = sizeof(Output);
    return too_small;
  }
  std::memset(out, 0, sizeof(Output));
  return 0;
}

void write_address(Ipv4 address, Ipv4 mask, IP_ADDR_STRING& out) {
  write_text(to_string(address), out.IpAddress.String, sizeof out.IpAddress);
  write_text(to_string(mask), out.IpMask.String, sizeof out.IpMask);
}

// The struct's last two fields are times, which are 32-bit in older programs. Both stay zero.
ULONG WINAPI GetAdaptersInfo(IP_ADAPTER_INFO* info, ULONG* size) {
  if (const DWORD error = prepare_buffer<IP_ADAPTER_INFO>(info, size, ERROR_BUFFER_OVERFLOW); error != 0)
    return error;
  const winsock::AdapterInfo lan = adapter();
  info->ComboIndex = info->Index = kIndex;
  info->Type = MIB_IF_TYPE_ETHERNET;
  info->AddressLength = lan.hardware.size();
  std::ranges::copy(lan.hardware, info->Address);
  write_text(lan.name, info->AdapterName, sizeof info->AdapterName);
  write_text(lan.name, info->Description, sizeof info->Description);
  write_address(lan.address, lan.netmask, info->IpAddressList);
  write_address(kAnyAddress, kLimitedBroadcast, info->GatewayList);
  return 0;
}

ULONG WINAPI GetAdaptersAddresses(ULONG family, ULONG /*flags*/, void* /*reserved*/,
                                  IP_ADAPTER_ADDRESSES* list, ULONG* size) {
  struct Output {
    IP_ADAPTER_ADDRESSES head;
    IP_ADAPTER_UNICAST_ADDRESS unicast;
    relan_sockaddr_in address;
    std::array<char, 8> name;
    std::array<wchar_t, 8> wide_name;
  };
  if (family == AF_INET6) return ERROR_NO_DATA;
  if (const DWORD error = prepare_buffer<Output>(list, size, ERROR_BUFFER_OVERFLOW); error != 0) return error;
  const winsock::AdapterInfo lan = adapter();
  auto& [head, unicast, address, name, wide_name] = *reinterpret_cast<Output*>(list);
  write_text(lan.name, name.data(), name.size());
  write_text(lan.name, wide_name.data(), wide_name.size());
  address = winsock::to_inet({lan.address});
  unicast.Length = sizeof unicast;
  unicast.Address = {reinterpret_cast<sockaddr*>(&address), sizeof address};
  unicast.DadState = IpDadStatePreferred;
  unicast.ValidLifetime = unicast.PreferredLifetime = unicast.LeaseLifetime = ULONG_MAX;
  unicast.OnLinkPrefixLength = 24;
  head.Length = sizeof head;
  head.IfIndex = kIndex;
  head.AdapterName = name.data();
  head.FirstUnicastAddress = &unicast;
  head.Description = head.FriendlyName = wide_name.data();
  head.DnsSuffix = &wide_name.back();
  std::ranges::copy(lan.hardware, head.PhysicalAddress);
  head.PhysicalAddressLength = lan.hardware.size();
  head.Flags = IP_ADAPTER_IPV4_ENABLED;
  head.Mtu = kMtu;
  head.IfType = IF_TYPE_ETHERNET_CSMACD;
  head.OperStatus = IfOperStatusUp;
  return 0;
}

DWORD WINAPI GetIpAddrTable(MIB_IPADDRTABLE* table, ULONG* size, BOOL /*sorted*/) {
  struct Output {
    DWORD count;
    std::array<MIB_IPADDRROW, 2> rows;
  };
  if (const DWORD error = prepare_buffer<Output>(table, size, ERROR_INSUFFICIENT_BUFFER); error != 0)
    return error;
  const auto row = [](Ipv4 address, Ipv4 mask, DWORD index) {
    return MIB_IPADDRROW{
        winsock::to_windows(address), index, winsock::to_windows(mask), 1, UINT16_MAX, 0, MIB_IPADDR_PRIMARY};
  };
  const winsock::AdapterInfo lan = adapter();
  *reinterpret_cast<Output*>(table) = {
      2, {row(lan.address, lan.netmask, kIndex), row(kLoopback, ipv4(255, 0, 0, 0), kLoopbackIndex)}};
  return 0;
}

DWORD WINAPI GetIfTable(MIB_IFTABLE* table, ULONG* size, BOOL /*sorted*/) {
  if (const DWORD error = prepare_buffer<MIB_IFTABLE>(table, size, ERROR_INSUFFICIENT_BUFFER); error != 0)
    return error;
  const winsock::AdapterInfo lan = adapter();
  MIB_IFROW& row = table->table[table->dwNumEntries++];
  row.dwIndex = kIndex;
  row.dwType = MIB_IF_TYPE_ETHERNET;
  row.dwMtu = kMtu;
  row.dwSpeed = 100'000'000;
  row.dwPhysAddrLen = lan.hardware.size();
  std::ranges::copy(lan.hardware, row.bPhysAddr);
  row.dwAdminStatus = MIB_IF_ADMIN_STATUS_UP;
  row.dwOperStatus = IF_OPER_STATUS_OPERATIONAL;
  row.dwDescrLen = static_cast<DWORD>(lan.name.size());
  std::ranges::copy(lan.name, row.bDescr);
  return 0;
}

DWORD WINAPI GetBestInterface(IPAddr to, DWORD* index) {
  if (index == nullptr) return ERROR_INVALID_PARAMETER;
  *index = winsock::from_windows(to).is_loopback() ? kLoopbackIndex : kIndex;
  return 0;
}

// The address of this byte is the game's ICMP handle. relan.exe holds the handle that sends the pings.
char icmp_handle = 0;

HANDLE WINAPI IcmpCreateFile() { return &icmp_handle; }
BOOL WINAPI IcmpCloseHandle(HANDLE icmp) {
  return icmp == &icmp_handle ? TRUE : fail(ERROR_INVALID_HANDLE, FALSE);
}

DWORD WINAPI IcmpSendEcho(HANDLE icmp, IPAddr to, void* data, WORD size, IP_OPTION_INFORMATION* /*options*/,
                          void* out, DWORD capacity, DWORD timeout_ms) {
  int error = 0;
  if (capacity < sizeof(ICMP_ECHO_REPLY) + size)
    error = capacity < sizeof(ICMP_ECHO_REPLY) ? ERROR_INSUFFICIENT_BUFFER : IP_BUF_TOO_SMALL;
  if (icmp != &icmp_handle || out == nullptr || capacity == 0) error = ERROR_INVALID_PARAMETER;
  if (error != 0) return fail<DWORD>(error, 0);
  BrokerCall call(NameOp::kEcho, 0, {to, timeout_ms});
  const bool answered = call.data_in(data, size).run() == 0;
  auto* const reply = static_cast<ICMP_ECHO_REPLY*>(out);
  *reply = {.Status = answered ? 0 : GetLastError()};
  if (!answered) return 0;
  const auto count = static_cast<WORD>(data == nullptr ? 0 : size);
  const auto from = static_cast<IPAddr>(call.args[0]);
  const auto rtt_ms = static_cast<ULONG>(call.args[1]);
  *reply = {from, 0, rtt_ms, count, 0, reply + 1, {.Ttl = 128}};
  std::copy_n(static_cast<char*>(data), count, static_cast<char*>(reply->Data));
  return 1;
}

}  // namespace

ApiHooks adapter_hooks() {
  return {RELAN_HOOK(GetAdaptersInfo), RELAN_HOOK(GetAdaptersAddresses), RELAN_HOOK(GetIpAddrTable),
          RELAN_HOOK(GetIfTable),      RELAN_HOOK(GetBestInterface),     RELAN_HOOK(IcmpCreateFile),
          RELAN_HOOK(IcmpCloseHandle), RELAN_HOOK(IcmpSendEcho)};
}

}  // namespace relan::windows::dll
