// Serves the name lookups, adapter query and pings that relan's DLL forwards from a game.
#include "apps/launcher/windows/broker_client.h"
#include "core/bytes/text.h"
#include "core/lan/ip_packet.h"

namespace relan::windows {
namespace {

void add_address(LookupResult& names, const void* address) {
  if (names.count < names.addresses.size())
    std::memcpy(&names.addresses[names.count++], address, sizeof names.addresses[0]);
}

int reply_with(BrokerRequest& request, const char* name, LookupResult names) {
  librelan::write_text(librelan::text_or(name), names.name.data(), names.name.size());
  return request.data.fill(librelan::view_of(&names, sizeof names)) ? 0 : failure(RELAN_WSAEFAULT);
}

int reply_with(BrokerRequest& request, const relan_hostent* host) {
  if (host == nullptr) return RELAN_SOCKET_ERROR;
  LookupResult names{};
  for (char** address = host->h_addr_list; *address != nullptr; ++address) add_address(names, *address);
  return reply_with(request, host->h_name, names);
}

// A machine has the same name at its IPv6 address as at its IPv4 address.
int find_host_by_ipv6(BrokerRequest& request) {
  const auto address = winsock::load<lan::Ipv6>(request.name.space());
  if (!address) return failure(RELAN_WSAEFAULT);
  const auto owner =
      *address == std::bit_cast<lan::Ipv6>(in6addr_loopback) ? kLoopback : lan::owner_of(*address);
  if (!owner) return failure(RELAN_WSAHOST_NOT_FOUND);
  const uint32_t number = winsock::to_windows(*owner);
  return reply_with(
      request, relan_gethostbyaddr(reinterpret_cast<const char*>(&number), sizeof number, RELAN_AF_INET));
}

// Maps the computer's name to the player's name, since a game may look up GetComputerName()'s result.
std::string name_in_room(const std::string& asked) {
  std::array<char, 256> own{};
  for (const auto format : {ComputerNameNetBIOS, ComputerNameDnsHostname, ComputerNameDnsFullyQualified}) {
    DWORD size = own.size();
    if (GetComputerNameExA(format, own.data(), &size) != 0 && to_lower(asked) == to_lower(own.data()))
      return relan_gethostname(own.data(), own.size()) == 0 ? own.data() : asked;
  }
  return asked;
}

int find_address_info(BrokerRequest& request) {
  const relan_addrinfo hints{request.args[0], request.args[1], request.args[2]};
  relan_addrinfo* list = nullptr;
  if (relan_getaddrinfo(request.args[3] != 0 ? name_in_room(request.data.text()).c_str() : nullptr,
                        request.name.bytes != nullptr ? request.name.text().c_str() : nullptr, &hints,
                        &list) != 0)
    return RELAN_SOCKET_ERROR;
  LookupResult names{};
  for (const relan_addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family != RELAN_AF_INET) continue;
    const auto& address = reinterpret_cast<const relan_sockaddr_in&>(*entry->ai_addr);
    add_address(names, &address.sin_addr);
    names.port = address.sin_port;
  }
  const int result = reply_with(request, list->ai_canonname, names);
  relan_freeaddrinfo(list);
  return result;
}

int own_address() {
  return librelan::host_call(0, [](const auto& host) {
    const auto adapters = host->winsock_host().adapters();
    return static_cast<int>(adapters.empty() ? 0 : winsock::to_windows(adapters.front().address));
  });
}

int list_neighbours(BrokerRequest& request) {
  std::vector<uint32_t> addresses;
  librelan::host_call(0, [&](const auto& host) {
    for (size_t index = 0; index < lan::kMaxMembers; ++index) {
      const Ipv4 address = lan::address_of(static_cast<room::Index>(index));
      if (!host->winsock_host().own_address(address) && host->winsock_host().network().name_of(address))
        addresses.push_back(winsock::to_windows(address));
    }
    return 0;
  });
  const ByteView reply = librelan::view_of(addresses.data(), addresses.size() * sizeof(uint32_t));
  return request.data.fill(reply) ? 0 : failure(RELAN_WSAEFAULT);
}

int echo(BrokerRequest& request) {
  static void* const icmp = relan_IcmpCreateFile();
  const ByteView data = request.data.space();
  std::vector<relan_ICMP_ECHO_REPLY> reply(2 + data.size() / sizeof(relan_ICMP_ECHO_REPLY));
  if (relan_IcmpSendEcho(icmp, request.word(0), data.data(), static_cast<uint16_t>(data.size()), nullptr,
                         reply.data(), static_cast<uint32_t>(reply.size() * sizeof reply[0]),
                         request.word(1)) == 0)
    return RELAN_SOCKET_ERROR;
  request.args = {static_cast<int32_t>(reply[0].Address), static_cast<int32_t>(reply[0].RoundTripTime)};
  return 0;
}

}  // namespace

int serve_name_call(BrokerRequest& request) {
  switch (request.op<NameOp>()) {
    case NameOp::kHostName: return relan_gethostname(request.data.bytes, request.data.size);
    case NameOp::kHostByName:
      return reply_with(request, relan_gethostbyname(name_in_room(request.data.text()).c_str()));
    case NameOp::kHostByAddress:
      return reply_with(request, relan_gethostbyaddr(request.name.bytes, request.name.size, request.args[0]));
    case NameOp::kHostByIpv6: return find_host_by_ipv6(request);
    case NameOp::kAddressInfo: return find_address_info(request);
    case NameOp::kAdapter: return own_address();
    case NameOp::kNeighbours: return list_neighbours(request);
    default: return echo(request);
  }
}

}  // namespace relan::windows
