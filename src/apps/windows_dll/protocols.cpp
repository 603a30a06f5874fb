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

constexpr DWORD kTcpServices = kReliable | XP1_GRACEFUL_CLOSE | XP1_EXPEDITED_DATA;
constexpr DWORD kUdpServices = kDatagrams | XP1_SUPPORT_MULTIPOINT;

// As on Windows, the raw entries are hidden: only SO_PROTOCOL_INFO returns them.
constexpr std::array<CatalogEntry, 9> kProtocols{{
    {"MSAFD Tcpip [TCP/IP]", AF_INET, SOCK_STREAM, IPPROTO_TCP, kTcpServices, 0},
    {"MSAFD Tcpip [UDP/IP]", AF_INET, SOCK_DGRAM, IPPROTO_UDP, kUdpServices, 65507},
    {"IPX", AF_IPX, SOCK_DGRAM, NSPROTO_IPX, kDatagrams, 1470},
    {"SPX", AF_IPX, SOCK_SEQPACKET, NSPROTO_SPX, kPackets, 65535},
    {"SPX II", AF_IPX, SOCK_SEQPACKET, NSPROTO_SPXII, kPackets | XP1_GRACEFUL_CLOSE, 65535},
    {"MSAFD Tcpip [TCP/IPv6]", AF_INET6, SOCK_STREAM, IPPROTO_TCP, kTcpServices, 0},
    {"MSAFD Tcpip [UDP/IPv6]", AF_INET6, SOCK_DGRAM, IPPROTO_UDP, kUdpServices, 65507},
    {"MSAFD Tcpip [RAW/IP]", AF_INET, SOCK_RAW, 0, kUdpServices, 32768},
    {"MSAFD Tcpip [RAW/IPv6]", AF_INET6, SOCK_RAW, 0, kUdpServices, 32768},
}};

int address_size(const CatalogEntry& protocol) {
  if (protocol.family == AF_INET6) return sizeof(sockaddr_in6);
  return protocol.family == AF_IPX ? sizeof(sockaddr_ipx) : sizeof(sockaddr_in);
}

// Returns the protocols in the zero-terminated list `numbers`, or all protocols for null. Returns nullopt if
// the list cannot be read.
std::optional<std::vector<CatalogEntry>> select_protocols(const int* numbers) {
  std::vector<CatalogEntry> chosen;
  for (const CatalogEntry& protocol : kProtocols) {
    const int* number = numbers;
    for (; number != nullptr; ++number) {
      if (!can_read(number)) return std::nullopt;
      if (*number == 0 || *number == protocol.number) break;
    }
    if (protocol.type != SOCK_RAW && (number == nullptr || *number != 0)) chosen.push_back(protocol);
  }
  return chosen;
}

// Returns the entry of a socket. Any of the three arguments of socket() may have been zero.
const CatalogEntry& entry_for(int family, int type, int protocol) {
  if (family == AF_UNSPEC) family = protocol >= NSPROTO_IPX ? AF_IPX : AF_INET;
  const bool has_datagrams =
      type == SOCK_DGRAM || protocol == IPPROTO_UDP || (protocol >= NSPROTO_IPX && protocol < NSPROTO_SPX);
  if (type != SOCK_RAW || family == AF_IPX)
    type = has_datagrams ? SOCK_DGRAM : family == AF_IPX ? SOCK_SEQPACKET : SOCK_STREAM;
  const auto* const found = std::ranges::find_if(kProtocols, [&](const CatalogEntry& entry) {
    return entry.family == family && entry.type == type &&
           (protocol != NSPROTO_SPXII || entry.number == protocol);
  });
  return found == kProtocols.end() ? kProtocols.front() : *found;
}

template <typename Info>
Info describe(const CatalogEntry& protocol) {
  const bool is_raw = protocol.type == SOCK_RAW;
  const auto place = std::ranges::find(kProtocols, protocol.name, &CatalogEntry::name) - kProtocols.begin();
  Info info{.dwServiceFlags1 = protocol.services | XP1_IFS_HANDLES,
            .dwProviderFlags = PFL_MATCHES_PROTOCOL_ZERO | (is_raw ? PFL_HIDDEN : 0U),
            .dwCatalogEntryId = static_cast<DWORD>(1001 + place),
            .ProtocolChain = {BASE_PROTOCOL},
            .iVersion = 2,
            .iAddressFamily = protocol.family,
            .iMaxSockAddr = std::max<int>(sizeof(sockaddr), address_size(protocol)),
            .iMinSockAddr = address_size(protocol),
            .iSocketType = protocol.type,
            .iProtocol = protocol.number,
            .iProtocolMaxOffset = is_raw || protocol.number == NSPROTO_IPX ? 255 : 0,
            .dwMessageSize = protocol.max_message};
  write_text(protocol.name, info.szProtocol, std::size(info.szProtocol));
  return info;
}

template <typename Info>
int WSAAPI list_protocols(int* numbers, Info* list, DWORD* size) {
  const auto selected = select_protocols(numbers);
  if (!selected || !can_write(size)) return fail(WSAEFAULT);
  const std::vector<CatalogEntry>& chosen = *selected;
  const auto needed = static_cast<DWORD>(chosen.size() * sizeof *list);
  if (needed > 0 && (list == nullptr || *size < needed)) {
    *size = needed;
    return fail(WSAENOBUFS);
  }
  if (!can_write(list, needed)) return fail(WSAEFAULT);
  std::ranges::transform(chosen, list, describe<Info>);
  return static_cast<int>(chosen.size());
}

// WinSock 1's EnumProtocols(), whose callers know no IPv6. The names are stored after the array.
template <typename Info, typename Char>
int WINAPI list_old_protocols(int* numbers, void* buffer, DWORD* size) {
  constexpr size_t kNameCapacity = 32;
  auto selected = select_protocols(numbers);
  if (!selected || !can_write(size)) return fail(ERROR_INVALID_PARAMETER);
  std::vector<CatalogEntry>& chosen = *selected;
  std::erase_if(chosen, [](const CatalogEntry& protocol) { return protocol.family == AF_INET6; });
  const auto needed = static_cast<DWORD>(chosen.size() * (sizeof(Info) + kNameCapacity * sizeof(Char)));
  if (needed > 0 && (buffer == nullptr || *size < needed)) {
    *size = needed;
    return fail(ERROR_INSUFFICIENT_BUFFER);
  }
  if (!can_write(buffer, needed)) return fail(ERROR_INVALID_PARAMETER);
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
  if (!can_write(size)) return fail(WSAEFAULT);
  if (*size < static_cast<int>(sizeof info)) {
    *size = sizeof info;
    return fail(WSAEFAULT);
  }
  if (!can_write(value, sizeof info)) return fail(WSAEFAULT);
  std::memcpy(value, &info, sizeof info);
  return 0;
}

}  // namespace

int describe_protocol(SOCKET s, bool wide, char* value, int* size) {
  const std::lock_guard lock(sockets().mutex);
  const SocketState* socket = find_socket(s);
  if (socket == nullptr) return SOCKET_ERROR;
  CatalogEntry protocol = entry_for(socket->family, socket->type, socket->protocol);
  if (socket->type != 0) protocol.type = socket->type;
  if (socket->protocol != 0 && protocol.type != SOCK_RAW) protocol.number = socket->protocol;
  return wide ? write_protocol<WSAPROTOCOL_INFOW>(protocol, value, size)
              : write_protocol<WSAPROTOCOL_INFOA>(protocol, value, size);
}

ApiHooks protocol_hooks() {
  return {RELAN_HOOK_AS(WSAEnumProtocolsA, list_protocols), RELAN_HOOK_AS(WSAEnumProtocolsW, list_protocols),
          RELAN_HOOK_AS(EnumProtocolsA, list_old_protocols<PROTOCOL_INFOA, char>),
          RELAN_HOOK_AS(EnumProtocolsW, list_old_protocols<PROTOCOL_INFOW, wchar_t>)};
}

}  // namespace relan::windows::dll
