// Of iphlpapi: the one adapter, and ping.
#include "apps/windows_dll/sockets.h"
// They need that first.
#include <iphlpapi.h>
// And so does this.
#include <icmpapi.h>

#include "apps/windows_dll/exports.h"
#include "apps/windows_dll/text.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kLoopbackIndex = 1;
constexpr DWORD kIndex = 2;
constexpr DWORD kMtu = 1500;

winsock::Adapter adapter() { return winsock::virtual_adapter(winsock::from_windows(own_address())); }

// Gives zero, and a cleared `Whole`, if the game has room for it.
template <typename Whole>
DWORD claim(void* place, ULONG* size, DWORD too_small) {
  if (size == nullptr) return ERROR_INVALID_PARAMETER;
  if (own_address() == 0) return ERROR_NO_DATA;
  if (place == nullptr || *size < sizeof(Whole)) {
    *size = sizeof(Whole);
    return too_small;
  }
  std::memset(place, 0, sizeof(Whole));
  return 0;
}

void write_address(Ipv4 address, Ipv4 mask, IP_ADDR_STRING& place) {
  write_text(to_string(address), place.IpAddress.String, sizeof place.IpAddress);
  write_text(to_string(mask), place.IpMask.String, sizeof place.IpMask);
}

// Its last two fields are times, which older programs have with 32 bits. They stay zero.
ULONG WINAPI GetAdaptersInfo(IP_ADAPTER_INFO* info, ULONG* size) {
  if (const DWORD error = claim<IP_ADAPTER_INFO>(info, size, ERROR_BUFFER_OVERFLOW); error != 0) return error;
  const winsock::Adapter own = adapter();
  info->ComboIndex = info->Index = kIndex;
  info->Type = MIB_IF_TYPE_ETHERNET;
  info->AddressLength = own.hardware.size();
  std::ranges::copy(own.hardware, info->Address);
  write_text(own.name, info->AdapterName, sizeof info->AdapterName);
  write_text(own.name, info->Description, sizeof info->Description);
  write_address(own.address, own.netmask, info->IpAddressList);
  write_address(kAnyAddress, kLimitedBroadcast, info->GatewayList);
  return 0;
}

ULONG WINAPI GetAdaptersAddresses(ULONG family, ULONG /*flags*/, void* /*reserved*/,
                                  IP_ADAPTER_ADDRESSES* list, ULONG* size) {
  struct Whole {
    IP_ADAPTER_ADDRESSES head;
    IP_ADAPTER_UNICAST_ADDRESS unicast;
    relan_sockaddr_in address;
    std::array<char, 8> name;
    std::array<wchar_t, 8> wide_name;
  };
  if (family == AF_INET6) return ERROR_NO_DATA;
  if (const DWORD error = claim<Whole>(list, size, ERROR_BUFFER_OVERFLOW); error != 0) return error;
  const winsock::Adapter own = adapter();
  auto& [head, unicast, address, name, wide_name] = *reinterpret_cast<Whole*>(list);
  write_text(own.name, name.data(), name.size());
  write_text(own.name, wide_name.data(), wide_name.size());
  address = winsock::to_inet({own.address});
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
  std::ranges::copy(own.hardware, head.PhysicalAddress);
  head.PhysicalAddressLength = own.hardware.size();
  head.Flags = IP_ADAPTER_IPV4_ENABLED;
  head.Mtu = kMtu;
  head.IfType = IF_TYPE_ETHERNET_CSMACD;
  head.OperStatus = IfOperStatusUp;
  return 0;
}

DWORD WINAPI GetIpAddrTable(MIB_IPADDRTABLE* table, ULONG* size, BOOL /*sorted*/) {
  struct Whole {
    DWORD count;
    std::array<MIB_IPADDRROW, 2> rows;
  };
  if (const DWORD error = claim<Whole>(table, size, ERROR_INSUFFICIENT_BUFFER); error != 0) return error;
  const auto row = [](Ipv4 address, Ipv4 mask, DWORD index) {
    return MIB_IPADDRROW{
        winsock::to_windows(address), index, winsock::to_windows(mask), 1, UINT16_MAX, 0, MIB_IPADDR_PRIMARY};
  };
  const winsock::Adapter own = adapter();
  *reinterpret_cast<Whole*>(table) = {
      2, {row(own.address, own.netmask, kIndex), row(kLoopback, ipv4(255, 0, 0, 0), kLoopbackIndex)}};
  return 0;
}

DWORD WINAPI GetIfTable(MIB_IFTABLE* table, ULONG* size, BOOL /*sorted*/) {
  if (const DWORD error = claim<MIB_IFTABLE>(table, size, ERROR_INSUFFICIENT_BUFFER); error != 0)
    return error;
  const winsock::Adapter own = adapter();
  MIB_IFROW& row = table->table[table->dwNumEntries++];
  row.dwIndex = kIndex;
  row.dwType = MIB_IF_TYPE_ETHERNET;
  row.dwMtu = kMtu;
  row.dwSpeed = 100'000'000;
  row.dwPhysAddrLen = own.hardware.size();
  std::ranges::copy(own.hardware, row.bPhysAddr);
  row.dwAdminStatus = MIB_IF_ADMIN_STATUS_UP;
  row.dwOperStatus = IF_OPER_STATUS_OPERATIONAL;
  row.dwDescrLen = static_cast<DWORD>(own.name.size());
  std::ranges::copy(own.name, row.bDescr);
  return 0;
}

DWORD WINAPI GetBestInterface(IPAddr to, DWORD* index) {
  if (index == nullptr) return ERROR_INVALID_PARAMETER;
  *index = winsock::from_windows(to).is_loopback() ? kLoopbackIndex : kIndex;
  return 0;
}

// The broker has the real one.
char icmp_handle = 0;

HANDLE WINAPI IcmpCreateFile() { return &icmp_handle; }
BOOL WINAPI IcmpCloseHandle(HANDLE icmp) {
  return icmp == &icmp_handle || fail(ERROR_INVALID_HANDLE) == 0 ? TRUE : FALSE;
}

DWORD WINAPI IcmpSendEcho(HANDLE icmp, IPAddr to, void* data, WORD size, IP_OPTION_INFORMATION* /*options*/,
                          void* place, DWORD capacity, DWORD timeout_ms) {
  int error = 0;
  if (capacity < sizeof(ICMP_ECHO_REPLY) + size)
    error = capacity < sizeof(ICMP_ECHO_REPLY) ? ERROR_INSUFFICIENT_BUFFER : IP_BUF_TOO_SMALL;
  if (icmp != &icmp_handle || place == nullptr || capacity == 0) error = ERROR_INVALID_PARAMETER;
  if (error != 0) return fail(error) == 0 ? 1 : 0;
  Call call(Op::kEcho, 0, {to, timeout_ms});
  const bool answered = call.data_in(data, size).run() == 0;
  auto* const reply = static_cast<ICMP_ECHO_REPLY*>(place);
  *reply = {.Status = answered ? 0 : GetLastError()};
  if (!answered) return 0;
  const auto count = static_cast<WORD>(data == nullptr ? 0 : size);
  *reply = {static_cast<IPAddr>(call.numbers[0]),
            0,
            static_cast<ULONG>(call.numbers[1]),
            count,
            0,
            reply + 1,
            {128}};
  std::copy_n(static_cast<char*>(data), count, static_cast<char*>(reply->Data));
  return 1;
}

}  // namespace

Exports adapter_exports() {
  static const std::array kList{RELAN_OURS(GetAdaptersInfo),  RELAN_OURS(GetAdaptersAddresses),
                                RELAN_OURS(GetIpAddrTable),   RELAN_OURS(GetIfTable),
                                RELAN_OURS(GetBestInterface), RELAN_OURS(IcmpCreateFile),
                                RELAN_OURS(IcmpCloseHandle),  RELAN_OURS(IcmpSendEcho)};
  return kList;
}

}  // namespace relan::windows::dll
