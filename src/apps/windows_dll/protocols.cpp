// Hooks for the protocol catalogue, from which games learn that IPX is available.
#include "apps/windows_dll/sockets.h"
// These need the WinSock headers above.
#include <nspapi.h>
#include <wsipx.h>

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/text.h"

namespace relan::windows::dll {
namespace {

struct CatalogEntry {
  const char* name;
  int family;
  int type;
  int number;         // the protocol argument of socket()
  DWORD services;     // XP1_* flags
  DWORD max_message;  // bytes; zero for a stream
};

// The bits up to XP1_SUPPORT_MULTIPOINT mean the same in WinSock 1.
constexpr DWORD kReliable = XP1_GUARANTEED_DELIVERY | XP1_GUARANTEED_ORDER;
constexpr DWORD kDatagrams = XP1_CONNECTIONLESS | XP1_MESSAGE_ORIENTED | XP1_SUPPORT_BROADCAST;
constexpr DWORD kPackets = kReliable | XP1_MESSAGE_ORIENTED | XP1_PSEUDO_STREAM;

constexpr std::array<CatalogEntry, 5> kProtocols{{
    {"MSAFD Tcpip [TCP/IP]", AF_INET, SOCK_STREAM, IPPROTO_TCP, kReliable | XP1_GRACEFUL_CLOSE, 0},
    {"MSAFD Tcpip [UDP/IP]", AF_INET, SOCK_DGRAM, IPPROTO_UDP, kDatagrams | XP1_SUPPORT_MULTIPOINT, 65507},
    {"IPX", AF_IPX, SOCK_DGRAM, NSPROTO_IPX, kDatagrams, 1470},
    {"SPX", AF_IPX, SOCK_SEQPACKET, NSPROTO_SPX, kPackets, 65535},
    {"SPX II", AF_IPX, SOCK_SEQPACKET, NSPROTO_SPXII, kPackets | XP1_GRACEFUL_CLOSE, 65535},
}};

int address_size(const CatalogEntry& protocol) {
  return protocol.family == AF_IPX ? sizeof(sockaddr_ipx) : sizeof(sockaddr_in);
}

// Returns the protocols in the zero-terminated list `numbers`, or all protocols for null.
std::vector<CatalogEntry> select_protocols(const int* numbers) {
  std::vector<CatalogEntry> chosen;
  for (const CatalogEntry& protocol : kProtocols) {
    const int* number = numbers;
    while (number != nullptr && *number != 0 && *number != protocol.number) ++number;
    if (number == nullptr || *number != 0) chosen.push_back(protocol);
  }
  return chosen;
}

template <typename Info>
Info describe(const CatalogEntry& protocol) {
  Info info{.dwServiceFlags1 = protocol.services,
            .dwProviderFlags = PFL_MATCHES_PROTOCOL_ZERO,
            .dwCatalogEntryId = static_cast<DWORD>(1000 + protocol.number),
            .ProtocolChain = {BASE_PROTOCOL},
            .iVersion = 2,
            .iAddressFamily = protocol.family,
            .iMaxSockAddr = sizeof(sockaddr),
            .iMinSockAddr = address_size(protocol),
            .iSocketType = protocol.type,
            .iProtocol = protocol.number,
            .iProtocolMaxOffset = protocol.number == NSPROTO_IPX ? 255 : 0,
            .dwMessageSize = protocol.max_message};
  write_text(protocol.name, info.szProtocol, std::size(info.szProtocol));
  return info;
}

template <typename Info>
int WSAAPI list_protocols(int* numbers, Info* list, DWORD* size) {
  if (size == nullptr) return fail(WSAEFAULT);
  const std::vector<CatalogEntry> chosen = select_protocols(numbers);
  const auto needed = static_cast<DWORD>(chosen.size() * sizeof *list);
  if (needed > 0 && (list == nullptr || *size < needed)) {
    *size = needed;
    return fail(WSAENOBUFS);
  }
  std::ranges::transform(chosen, list, describe<Info>);
  return static_cast<int>(chosen.size());
}

// WinSock 1's EnumProtocols(). The names are stored after the array.
template <typename Info, typename Char>
int WINAPI list_old_protocols(int* numbers, void* buffer, DWORD* size) {
  constexpr size_t kNameCapacity = 32;
  if (size == nullptr) return fail(ERROR_INVALID_PARAMETER);
  const std::vector<CatalogEntry> chosen = select_protocols(numbers);
  const auto needed = static_cast<DWORD>(chosen.size() * (sizeof(Info) + kNameCapacity * sizeof(Char)));
  if (needed > 0 && (buffer == nullptr || *size < needed)) {
    *size = needed;
    return fail(ERROR_INSUFFICIENT_BUFFER);
  }
  auto* info = static_cast<Info*>(buffer);
  auto* name = reinterpret_cast<Char*>(info + chosen.size());
  for (const CatalogEntry& protocol : chosen) {
    write_text(protocol.name, name, kNameCapacity);
    *info++ = {protocol.services, protocol.family, sizeof(sockaddr),     address_size(protocol),
               protocol.type,     protocol.number, protocol.max_message, name};
    name += kNameCapacity;
  }
  return static_cast<int>(chosen.size());
}

template <typename Info>
int write_protocol(const CatalogEntry& protocol, char* value, int* size) {
  const Info info = describe<Info>(protocol);
  if (value == nullptr || size == nullptr ||
      std::exchange(*size, sizeof info) < static_cast<int>(sizeof info))
    return fail(WSAEFAULT);
  std::memcpy(value, &info, sizeof info);
  return 0;
}

}  // namespace

int describe_protocol(SOCKET s, bool wide, char* value, int* size) {
  const std::lock_guard lock(sockets().mutex);
  const SocketState* socket = find_socket(s);
  if (socket == nullptr) return SOCKET_ERROR;
  const bool is_ipx = socket->family == AF_IPX || socket->protocol >= NSPROTO_IPX;
  const bool has_datagrams = socket->type == SOCK_DGRAM || socket->protocol == IPPROTO_UDP;
  CatalogEntry protocol = kProtocols[is_ipx ? (has_datagrams ? 2 : 3) : (has_datagrams ? 1 : 0)];
  if (socket->type != 0) protocol.type = socket->type;
  if (socket->protocol != 0) protocol.number = socket->protocol;
  return wide ? write_protocol<WSAPROTOCOL_INFOW>(protocol, value, size)
              : write_protocol<WSAPROTOCOL_INFOA>(protocol, value, size);
}

ApiHooks protocol_hooks() {
  return {RELAN_HOOK_AS(WSAEnumProtocolsA, list_protocols), RELAN_HOOK_AS(WSAEnumProtocolsW, list_protocols),
          RELAN_HOOK_AS(EnumProtocolsA, list_old_protocols<PROTOCOL_INFOA, char>),
          RELAN_HOOK_AS(EnumProtocolsW, list_old_protocols<PROTOCOL_INFOW, wchar_t>)};
}

}  // namespace relan::windows::dll
