// Hooks for the calls of iphlpapi about routes, neighbours and changes of address.
#include "apps/windows_dll/adapters.h"
#include "core/lan/addresses.h"

namespace relan::windows::dll {
namespace {

// Sorted by destination, so the last route that matches an address is the most specific. The default route
// has no gateway; games use it to choose their adapter.
std::vector<MIB_IPFORWARDROW> game_routes() {
  const auto route = [](Ipv4 destination, Ipv4 mask, Ipv4 own) {
    MIB_IPFORWARDROW row{.dwForwardDest = winsock::to_windows({destination.value & mask.value}),
                         .dwForwardMask = winsock::to_windows(mask),
                         .dwForwardNextHop = winsock::to_windows(own),
                         .dwForwardIfIndex = own.is_loopback() ? kLoopbackIfIndex : kAdapterIfIndex,
                         .dwForwardMetric1 = 1};
    row.dwForwardType = MIB_IPROUTE_TYPE_DIRECT;
    row.dwForwardProto = MIB_IPPROTO_LOCAL;
    return row;
  };
  const winsock::AdapterInfo lan = room_adapter();
  return {route(kAnyAddress, kAnyAddress, lan.address), route(lan.address, lan.netmask, lan.address),
          route(kLoopback, kLoopbackNetmask, kLoopback),
          route(ipv4(224, 0, 0, 0), ipv4(240, 0, 0, 0), lan.address),
          route(kLimitedBroadcast, kLimitedBroadcast, lan.address)};
}

MIB_IPFORWARDROW best_route_to(IPAddr to) {
  MIB_IPFORWARDROW best{};
  for (const MIB_IPFORWARDROW& route : game_routes()) {
    if ((to & route.dwForwardMask) == route.dwForwardDest) best = route;
  }
  return best;
}

DWORD WINAPI GetIpForwardTable(MIB_IPFORWARDTABLE* table, ULONG* size, BOOL /*sorted*/) {
  return write_mib_table(game_routes(), table, size);
}

DWORD WINAPI GetBestRoute(DWORD to, DWORD /*from*/, MIB_IPFORWARDROW* route) {
  if (!can_write(route)) return ERROR_INVALID_PARAMETER;
  *route = best_route_to(to);
  return 0;
}

DWORD WINAPI GetBestInterface(IPAddr to, DWORD* index) {
  if (!can_write(index)) return ERROR_INVALID_PARAMETER;
  *index = best_route_to(to).dwForwardIfIndex;
  return 0;
}

DWORD WINAPI GetBestInterfaceEx(sockaddr* name, DWORD* index) {
  const auto to = copy_endpoint(name, sizeof(SOCKADDR_INET));
  if (!to || !can_write(index)) return ERROR_INVALID_PARAMETER;
  if (to->si_family == AF_INET) return dll::GetBestInterface(to->Ipv4.sin_addr.s_addr, index);
  const bool is_loopback =
      std::ranges::equal(to->Ipv6.sin6_addr.s6_addr, ipv6_endpoint(kLoopback).value().Ipv6.sin6_addr.s6_addr);
  *index = is_loopback ? kLoopbackIfIndex : kAdapterIfIndex;
  return 0;
}

// Returns the other members' addresses in ascending order.
std::vector<uint32_t> neighbour_addresses() {
  std::vector<uint32_t> addresses(lan::kMaxMembers);
  int size = static_cast<int>(addresses.size() * sizeof(uint32_t));
  if (BrokerCall(NameOp::kNeighbours).data_out(addresses.data(), &size).run() != 0) return {};
  addresses.resize(static_cast<size_t>(size) / sizeof(uint32_t));
  return addresses;
}

auto hardware_address_of(IPAddr address) {
  return winsock::virtual_adapter(winsock::from_windows(address)).hardware;
}

ULONG WINAPI GetIpNetTable(MIB_IPNETTABLE* table, ULONG* size, BOOL /*sorted*/) {
  std::vector<MIB_IPNETROW> rows;
  for (const uint32_t address : neighbour_addresses()) {
    const auto hardware = hardware_address_of(address);
    MIB_IPNETROW& row = rows.emplace_back(
        MIB_IPNETROW{.dwIndex = kAdapterIfIndex, .dwPhysAddrLen = hardware.size(), .dwAddr = address});
    row.dwType = MIB_IPNET_TYPE_DYNAMIC;
    std::ranges::copy(hardware, row.bPhysAddr);
  }
  const DWORD error = write_mib_table(rows, table, size);
  return error == 0 && rows.empty() ? ERROR_NO_DATA : error;
}

DWORD WINAPI SendARP(IPAddr to, IPAddr /*from*/, void* out, ULONG* size) {
  const auto hardware = hardware_address_of(to);
  if (!can_write(size) || !can_write(out, std::min<size_t>(*size, hardware.size())))
    return ERROR_INVALID_PARAMETER;
  if (*size < hardware.size()) return ERROR_BUFFER_OVERFLOW;
  const bool is_present =
      (to != 0 && to == own_address()) || std::ranges::count(neighbour_addresses(), to) > 0;
  *size = is_present ? hardware.size() : 0;
  std::memcpy(out, hardware.data(), *size);
  return is_present ? 0 : ERROR_BAD_NET_NAME;
}

// The game's address, and with it every route, changes when relan rejoins a room that has not kept its place.
// While any request is pending, a thread watches for that.
struct AddressWatch {
  static constexpr size_t kMaxPending = 64;
  static constexpr DWORD kIntervalMs = 500;

  // Completes the requests that `chosen` selects, and returns their number. Call with the mutex held.
  template <typename Test>
  size_t complete(ULONG_PTR status, Test chosen) {
    return std::erase_if(pending, [&](const auto& request) {
      if (!chosen(request.first, request.second)) return false;
      if (!can_write(request.first)) return true;
      HANDLE event = request.first->hEvent;
      __atomic_store_n(&request.first->Internal, status, __ATOMIC_RELEASE);
      SetEvent(event != nullptr ? event : handle);
      return true;
    });
  }

  void run() {
    for (bool goes_on = true; goes_on;) {
      Sleep(kIntervalMs);
      const uint32_t now = own_address();
      const std::lock_guard lock(mutex);
      complete(0, [&](OVERLAPPED* /*request*/, uint32_t before) { return before != now; });
      goes_on = has_thread = !pending.empty();
    }
  }

  RecursiveMutex mutex;
  std::map<OVERLAPPED*, uint32_t> pending;  // with the address at the time of the request
  bool has_thread = false;
  HANDLE handle = CreateEventW(nullptr, FALSE, FALSE, nullptr);  // for the game's GetOverlappedResult()
};

AddressWatch& address_watch() {
  static auto* const instance = new AddressWatch;
  return *instance;
}

DWORD WINAPI notify_address_change(HANDLE* handle, OVERLAPPED* overlapped) {
  const uint32_t before = own_address();
  if (handle == nullptr && overlapped == nullptr) {
    while (own_address() == before) Sleep(AddressWatch::kIntervalMs);
    return 0;
  }
  if (!can_write(handle) || !can_write(overlapped)) return ERROR_INVALID_PARAMETER;
  AddressWatch& watch = address_watch();
  const std::lock_guard lock(watch.mutex);
  if (!watch.has_thread) watch.has_thread = start_thread([&watch] { watch.run(); });
  if (!watch.has_thread || watch.pending.size() == AddressWatch::kMaxPending) return ERROR_NOT_ENOUGH_MEMORY;
  watch.pending[overlapped] = before;
  overlapped->Internal = STATUS_PENDING;
  if (overlapped->hEvent != nullptr) ResetEvent(overlapped->hEvent);
  *handle = watch.handle;
  return fail<DWORD>(ERROR_IO_PENDING, ERROR_IO_PENDING);
}

BOOL WINAPI CancelIPChangeNotify(OVERLAPPED* overlapped) {
  constexpr ULONG_PTR kStatusCancelled = 0xC0000120;
  const std::lock_guard lock(address_watch().mutex);
  const auto is_chosen = [&](OVERLAPPED* request, uint32_t /*address*/) { return request == overlapped; };
  return address_watch().complete(kStatusCancelled, is_chosen) > 0 ? TRUE : fail(ERROR_NOT_FOUND, FALSE);
}

}  // namespace

ApiHooks route_hooks() {
  return {RELAN_HOOK(GetIpForwardTable),
          RELAN_HOOK(GetBestRoute),
          RELAN_HOOK(GetBestInterface),
          RELAN_HOOK(GetBestInterfaceEx),
          RELAN_HOOK(GetIpNetTable),
          RELAN_HOOK(SendARP),
          RELAN_HOOK_AS(NotifyAddrChange, notify_address_change),
          RELAN_HOOK_AS(NotifyRouteChange, notify_address_change),
          RELAN_HOOK(CancelIPChangeNotify)};
}

}  // namespace relan::windows::dll
