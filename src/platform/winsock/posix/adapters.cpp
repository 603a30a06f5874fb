#include "platform/winsock/posix/adapters.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#ifdef __linux__
#include <netpacket/packet.h>
#else
#include <net/if_dl.h>
#endif

#include <algorithm>
#include <cstring>
#include <tuple>

namespace relan::os_winsock {
namespace {

// Ignores sa_family, which is not always set in a netmask.
Ipv4 address_in(const sockaddr* address) {
  sockaddr_in inet{};
  std::memcpy(&inet, address, offsetof(sockaddr_in, sin_zero));
  return {ntohl(inet.sin_addr.s_addr)};
}

ByteView hardware_in(const sockaddr* address) {
#ifdef __linux__
  const auto* link = reinterpret_cast<const sockaddr_ll*>(address);
  if (address->sa_family == AF_PACKET) return {static_cast<const uint8_t*>(link->sll_addr), link->sll_halen};
#else
  const auto* link = reinterpret_cast<const sockaddr_dl*>(address);
  if (address->sa_family == AF_LINK) return {reinterpret_cast<const uint8_t*>(LLADDR(link)), link->sdl_alen};
#endif
  return {};
}

bool is_virtual(std::string_view name) {
  constexpr std::array<std::string_view, 17> kPrefixes = {
      "br-",       "bridge1", "cni",     "docker", "feth",  "ham",   "lxc",  "lxd", "podman",
      "tailscale", "tap",     "vboxnet", "veth",   "virbr", "vmnet", "vnic", "zt"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::vector<winsock::AdapterInfo> read_adapters(Ipv4 default_source) {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  std::vector<winsock::AdapterInfo> adapters;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_netmask == nullptr || entry->ifa_addr->sa_family != AF_INET)
      continue;
    if ((entry->ifa_flags & (IFF_UP | IFF_RUNNING | IFF_LOOPBACK)) != (IFF_UP | IFF_RUNNING)) continue;
    adapters.push_back({.name = entry->ifa_name,
                        .address = address_in(entry->ifa_addr),
                        .netmask = address_in(entry->ifa_netmask),
                        .broadcasts = (entry->ifa_flags & IFF_BROADCAST) != 0});
  }
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    const ByteView hardware = entry->ifa_addr == nullptr ? ByteView() : hardware_in(entry->ifa_addr);
    for (winsock::AdapterInfo& adapter : adapters) {
      if (adapter.name == entry->ifa_name && hardware.size() == adapter.hardware.size())
        std::ranges::copy(hardware, adapter.hardware.begin());
    }
  }
  std::ranges::sort(adapters, {}, [&](const winsock::AdapterInfo& adapter) {
    const bool link_local = adapter.address.value >> 16 == ipv4(169, 254, 0, 0).value >> 16;
    return std::tuple(!adapter.broadcasts, is_virtual(adapter.name), link_local,
                      adapter.address != default_source, adapter.name, adapter.address);
  });
  return adapters;
}

}  // namespace relan::os_winsock
