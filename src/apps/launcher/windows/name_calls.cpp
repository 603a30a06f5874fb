// Serves the name lookups, adapter query and pings that relan's DLL forwards from a game.
#include "apps/launcher/windows/broker_client.h"
#include "core/bytes/text.h"

namespace relan::windows {
namespace {

int reply_with(BrokerRequest& request, const char* name, const void* address, uint16_t port = 0) {
  LookupResult names{.port = port};
  librelan::write_text(librelan::text_or(name), names.name.data(), names.name.size());
  std::memcpy(&names.address, address, sizeof names.address);
  return request.data.fill(librelan::view_of(&names, sizeof names)) ? 0 : failure(RELAN_WSAEFAULT);
}

int reply_with(BrokerRequest& request, const relan_hostent* host) {
  return host == nullptr ? RELAN_SOCKET_ERROR : reply_with(request, host->h_name, host->h_addr_list[0]);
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
  const auto& address = reinterpret_cast<const relan_sockaddr_in&>(*list->ai_addr);
  const int result = reply_with(request, list->ai_canonname, &address.sin_addr, address.sin_port);
  relan_freeaddrinfo(list);
  return result;
}

int own_address() {
  return librelan::host_call(0, [](const auto& host) {
    const auto adapters = host->winsock_host().adapters();
    return static_cast<int>(adapters.empty() ? 0 : winsock::to_windows(adapters.front().address));
  });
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
    case NameOp::kAddressInfo: return find_address_info(request);
    case NameOp::kAdapter: return own_address();
    default: return echo(request);
  }
}

}  // namespace relan::windows
