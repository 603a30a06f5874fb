// Hooks for the calls of iphlpapi that describe interfaces and their addresses.
#include "apps/windows_dll/adapters.h"

#include "apps/windows_dll/text.h"

namespace relan::windows::dll {
namespace {

struct Interface {
  static constexpr DWORD kMtu = 1500;
  static constexpr DWORD kBitsPerSecond = 100'000'000;

  [[nodiscard]] bool is_loopback() const { return index == kLoopbackIfIndex; }
  [[nodiscard]] DWORD type() const {
    return is_loopback() ? IF_TYPE_SOFTWARE_LOOPBACK : IF_TYPE_ETHERNET_CSMACD;
  }
  // Returns the size of the hardware address.
  DWORD write_hardware(BYTE* out) const {
    std::ranges::copy(info.hardware, out);
    return is_loopback() ? 0 : static_cast<DWORD>(info.hardware.size());
  }

  DWORD index;
  winsock::AdapterInfo info;
};

// The adapter comes first, because a game may take the first entry.
std::array<Interface, 2> game_interfaces() {
  return {{{kAdapterIfIndex, room_adapter()},
           {kLoopbackIfIndex, {.name = "loopback", .address = kLoopback, .netmask = kLoopbackNetmask}}}};
}

template <typename Test>
std::optional<Interface> find_interface(Test test) {
  const auto all = game_interfaces();
  const auto* const found = std::ranges::find_if(all, test);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

std::optional<Interface> interface_at(DWORD index) {
  return find_interface([&](const Interface& entry) { return entry.index == index; });
}

void write_address(Ipv4 address, Ipv4 mask, IP_ADDR_STRING& out) {
  write_text(to_string(address), out.IpAddress.String, sizeof out.IpAddress);
  write_text(to_string(mask), out.IpMask.String, sizeof out.IpMask);
}

// The struct's last two fields are times, which are 32-bit in older programs. Both stay zero.
ULONG WINAPI GetAdaptersInfo(IP_ADAPTER_INFO* info, ULONG* size) {
  if (const DWORD error = prepare_adapter_buffer(info, size, sizeof *info, ERROR_BUFFER_OVERFLOW); error != 0)
    return error;
  const Interface lan = game_interfaces().front();
  info->ComboIndex = info->Index = lan.index;
  info->Type = lan.type();
  info->AddressLength = lan.write_hardware(info->Address);
  write_text(lan.info.name, info->AdapterName, sizeof info->AdapterName);
  write_text(lan.info.name, info->Description, sizeof info->Description);
  write_address(lan.info.address, lan.info.netmask, info->IpAddressList);
  write_address(kAnyAddress, kLimitedBroadcast, info->GatewayList);
  return 0;
}

// One entry of GetAdaptersAddresses() with all that it points to. Starts zeroed, in the game's buffer.
struct AdapterAddresses {
  struct Address {
    IP_ADAPTER_UNICAST_ADDRESS unicast;
    IP_ADAPTER_PREFIX prefix;
    SOCKADDR_INET own;
    SOCKADDR_INET network;
  };

  void describe(const Interface& source, ULONG family, ULONG flags) {
    write_text(source.info.name, name.data(), name.size());
    write_text(source.info.name, wide_name.data(), wide_name.size());
    head.Length = sizeof head;
    head.IfIndex = head.Ipv6IfIndex = source.index;
    head.AdapterName = name.data();
    head.Description = head.FriendlyName = wide_name.data();
    head.DnsSuffix = &wide_name.back();
    head.PhysicalAddressLength = source.write_hardware(head.PhysicalAddress);
    head.Flags = IP_ADAPTER_IPV4_ENABLED | IP_ADAPTER_IPV6_ENABLED;
    head.Mtu = Interface::kMtu;
    head.IfType = source.type();
    head.OperStatus = IfOperStatusUp;
    head.TransmitLinkSpeed = head.ReceiveLinkSpeed = Interface::kBitsPerSecond;
    head.ZoneIndices[ScopeLevelLink] = source.index;
    // Each address goes to the front of its list, so IPv4 ends up first.
    if (const auto own = ipv6_endpoint(source.info.address); own && family != AF_INET) {
      SOCKADDR_INET network = *own;
      if (!source.is_loopback()) std::fill_n(&network.Ipv6.sin6_addr.s6_addr[8], 8, 0);
      add(addresses[0], *own, network, source.is_loopback() ? 128 : 64, flags);
    }
    if (family != AF_INET6) {
      const uint32_t mask = source.info.netmask.value;
      add(addresses[1], ipv4_endpoint(source.info.address), ipv4_endpoint({source.info.address.value & mask}),
          static_cast<UINT8>(std::popcount(mask)), flags);
    }
  }

  void add(Address& place, const SOCKADDR_INET& own, const SOCKADDR_INET& network, UINT8 prefix_length,
           ULONG flags) {
    place.own = own;
    place.network = network;
    IP_ADAPTER_UNICAST_ADDRESS& unicast = place.unicast;
    unicast.Length = sizeof unicast;
    unicast.Address = {reinterpret_cast<sockaddr*>(&place.own), size_of_endpoint(own)};
    unicast.DadState = IpDadStatePreferred;
    unicast.ValidLifetime = unicast.PreferredLifetime = unicast.LeaseLifetime = ULONG_MAX;
    unicast.OnLinkPrefixLength = prefix_length;
    place.prefix.Length = sizeof place.prefix;
    place.prefix.Address = {reinterpret_cast<sockaddr*>(&place.network), size_of_endpoint(network)};
    place.prefix.PrefixLength = prefix_length;
    if ((flags & GAA_FLAG_SKIP_UNICAST) == 0)
      unicast.Next = std::exchange(head.FirstUnicastAddress, &unicast);
    if ((flags & GAA_FLAG_INCLUDE_PREFIX) != 0)
      place.prefix.Next = std::exchange(head.FirstPrefix, &place.prefix);
  }

  IP_ADAPTER_ADDRESSES head;
  std::array<Address, 2> addresses;
  std::array<char, 16> name;
  std::array<wchar_t, 16> wide_name;
};

ULONG WINAPI GetAdaptersAddresses(ULONG family, ULONG flags, void* /*reserved*/, IP_ADAPTER_ADDRESSES* list,
                                  ULONG* size) {
  using Output = std::array<AdapterAddresses, 2>;
  if (family != AF_UNSPEC && family != AF_INET && family != AF_INET6) return ERROR_INVALID_PARAMETER;
  if (const DWORD error = prepare_adapter_buffer(list, size, sizeof(Output), ERROR_BUFFER_OVERFLOW);
      error != 0)
    return error;
  auto& [lan, loopback] = *reinterpret_cast<Output*>(list);
  const auto sources = game_interfaces();
  lan.describe(sources[0], family, flags);
  loopback.describe(sources[1], family, flags);
  lan.head.Next = &loopback.head;
  return 0;
}

DWORD WINAPI GetIpAddrTable(MIB_IPADDRTABLE* table, ULONG* size, BOOL /*sorted*/) {
  std::vector<MIB_IPADDRROW> rows;
  for (const auto& [index, info] : game_interfaces()) {
    rows.push_back({winsock::to_windows(info.address), index, winsock::to_windows(info.netmask), 1,
                    UINT16_MAX, 0, MIB_IPADDR_PRIMARY});
  }
  return write_mib_table(rows, table, size);
}

MIB_IFROW interface_row(const Interface& source) {
  MIB_IFROW row{.dwIndex = source.index,
                .dwType = source.type(),
                .dwMtu = Interface::kMtu,
                .dwSpeed = Interface::kBitsPerSecond,
                .dwAdminStatus = MIB_IF_ADMIN_STATUS_UP,
                .dwOperStatus = IF_OPER_STATUS_OPERATIONAL,
                .dwDescrLen = static_cast<DWORD>(source.info.name.size())};
  write_text(source.info.name, row.wszName, std::size(row.wszName));
  row.dwPhysAddrLen = source.write_hardware(row.bPhysAddr);
  std::ranges::copy(source.info.name, row.bDescr);
  return row;
}

DWORD WINAPI GetIfTable(MIB_IFTABLE* table, ULONG* size, BOOL sorted) {
  std::vector<MIB_IFROW> rows;
  std::ranges::transform(game_interfaces(), std::back_inserter(rows), interface_row);
  if (sorted != FALSE) std::ranges::sort(rows, {}, &MIB_IFROW::dwIndex);
  return write_mib_table(rows, table, size);
}

DWORD WINAPI GetIfEntry(MIB_IFROW* row) {
  if (!can_write(row)) return ERROR_INVALID_PARAMETER;
  const auto source = interface_at(row->dwIndex);
  if (source) *row = interface_row(*source);
  return source ? 0 : ERROR_FILE_NOT_FOUND;
}

DWORD WINAPI GetNumberOfInterfaces(DWORD* count) {
  if (!can_write(count)) return ERROR_INVALID_PARAMETER;
  *count = static_cast<DWORD>(game_interfaces().size());
  return 0;
}

// This list leaves out loopback.
DWORD WINAPI GetInterfaceInfo(IP_INTERFACE_INFO* table, ULONG* size) {
  IP_ADAPTER_INDEX_MAP row{kAdapterIfIndex};
  write_text(room_adapter().name, row.Name, std::size(row.Name));
  return write_mib_table(std::vector{row}, table, size);
}

NET_IFINDEX WINAPI if_nametoindex(const char* name) {
  if (!can_read_text(name)) return 0;
  const auto found = find_interface([&](const Interface& entry) { return entry.info.name == name; });
  return found ? found->index : 0;
}

char* WINAPI if_indextoname(NET_IFINDEX index, char* name) {
  const auto found = interface_at(index);
  return found && write_text(found->info.name, name, IF_NAMESIZE) ? name : nullptr;
}

DWORD WINAPI GetAdapterIndex(wchar_t* name, ULONG* index) {  // NOLINT(readability-non-const-parameter)
  if (!can_read_text(name) || !can_write(index)) return ERROR_INVALID_PARAMETER;
  *index = dll::if_nametoindex(to_utf8(name).c_str());
  return *index != 0 ? 0 : ERROR_DEV_NOT_EXIST;
}

// The room has no DNS server and no automatic configuration, so every field is zero.
DWORD WINAPI GetPerAdapterInfo(ULONG index, IP_PER_ADAPTER_INFO* info, ULONG* size) {
  if (!interface_at(index)) return ERROR_NO_DATA;
  return prepare_adapter_buffer(info, size, sizeof *info, ERROR_BUFFER_OVERFLOW);
}

DWORD WINAPI GetNetworkParams(FIXED_INFO* info, ULONG* size) {
  if (const DWORD error = prepare_adapter_buffer(info, size, sizeof *info, ERROR_BUFFER_OVERFLOW); error != 0)
    return error;
  info->NodeType = BROADCAST_NODETYPE;
  int capacity = sizeof info->HostName;
  return BrokerCall(NameOp::kHostName).data_out(info->HostName, &capacity).run() == 0 ? 0 : ERROR_NO_DATA;
}

}  // namespace

ApiHooks adapter_hooks() {
  ApiHooks hooks{
      RELAN_HOOK(GetAdaptersInfo),  RELAN_HOOK(GetAdaptersAddresses), RELAN_HOOK(GetIpAddrTable),
      RELAN_HOOK(GetIfTable),       RELAN_HOOK(GetIfEntry),           RELAN_HOOK(GetNumberOfInterfaces),
      RELAN_HOOK(GetInterfaceInfo), RELAN_HOOK(if_nametoindex),       RELAN_HOOK(if_indextoname),
      RELAN_HOOK(GetAdapterIndex),  RELAN_HOOK(GetPerAdapterInfo),    RELAN_HOOK(GetNetworkParams)};
  for (const auto list : {route_hooks, ping_hooks}) std::ranges::copy(list(), std::back_inserter(hooks));
  return hooks;
}

}  // namespace relan::windows::dll
