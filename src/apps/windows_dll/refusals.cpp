#include "apps/windows_dll/refusals.h"

#include <relan/winsock_constants.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace relan::windows::dll {
namespace {

struct NamedNumber {
  uint32_t number;
  const char* name;
};

constexpr uint32_t option_key(int level, int name) {
  return static_cast<uint32_t>(level) << 16 | (static_cast<uint32_t>(name) & 0xFFFF);
}

// This also has the options that only some kinds of socket refuse.
constexpr auto kOptionNames = std::to_array<NamedNumber>({
    {option_key(SOL_SOCKET, SO_ACCEPTCONN), "SO_ACCEPTCONN"},
    {option_key(SOL_SOCKET, SO_KEEPALIVE), "SO_KEEPALIVE"},
    {option_key(SOL_SOCKET, SO_BROADCAST), "SO_BROADCAST"},
    {option_key(SOL_SOCKET, SO_USELOOPBACK), "SO_USELOOPBACK"},
    {option_key(SOL_SOCKET, SO_LINGER), "SO_LINGER"},
    {option_key(SOL_SOCKET, SO_DONTLINGER), "SO_DONTLINGER"},
    {option_key(SOL_SOCKET, SO_OOBINLINE), "SO_OOBINLINE"},
    {option_key(SOL_SOCKET, SO_SNDLOWAT), "SO_SNDLOWAT"},
    {option_key(SOL_SOCKET, SO_RCVLOWAT), "SO_RCVLOWAT"},
    {option_key(SOL_SOCKET, SO_TYPE), "SO_TYPE"},
    {option_key(SOL_SOCKET, 0x1009), "SO_BSP_STATE"},
    {option_key(SOL_SOCKET, SO_GROUP_ID), "SO_GROUP_ID"},
    {option_key(SOL_SOCKET, SO_GROUP_PRIORITY), "SO_GROUP_PRIORITY"},
    {option_key(SOL_SOCKET, 0x3005), "SO_RANDOMIZE_PORT"},
    {option_key(SOL_SOCKET, 0x3006), "SO_PORT_SCALABILITY"},
    {option_key(SOL_SOCKET, 0x3007), "SO_REUSE_UNICASTPORT"},
    {option_key(IPPROTO_TCP, 2), "TCP_EXPEDITED_1122"},
    {option_key(IPPROTO_TCP, 4), "TCP_MAXSEG"},
    {option_key(IPPROTO_TCP, 5), "TCP_MAXRT"},
    {option_key(IPPROTO_TCP, 15), "TCP_FASTOPEN"},
    {option_key(IPPROTO_IP, IP_OPTIONS), "IP_OPTIONS"},
    {option_key(IPPROTO_IP, IP_MULTICAST_IF), "IP_MULTICAST_IF"},
    {option_key(IPPROTO_IP, IP_MULTICAST_TTL), "IP_MULTICAST_TTL"},
    {option_key(IPPROTO_IP, IP_MULTICAST_LOOP), "IP_MULTICAST_LOOP"},
    {option_key(IPPROTO_IP, IP_ADD_MEMBERSHIP), "IP_ADD_MEMBERSHIP"},
    {option_key(IPPROTO_IP, IP_DROP_MEMBERSHIP), "IP_DROP_MEMBERSHIP"},
    {option_key(IPPROTO_IP, IP_ADD_SOURCE_MEMBERSHIP), "IP_ADD_SOURCE_MEMBERSHIP"},
    {option_key(IPPROTO_IP, IP_DROP_SOURCE_MEMBERSHIP), "IP_DROP_SOURCE_MEMBERSHIP"},
    {option_key(IPPROTO_IP, IP_BLOCK_SOURCE), "IP_BLOCK_SOURCE"},
    {option_key(IPPROTO_IP, IP_RECEIVE_BROADCAST), "IP_RECEIVE_BROADCAST"},
    {option_key(IPPROTO_IP, 41), "MCAST_JOIN_GROUP"},
    {option_key(IPPROTO_IP, 50), "IP_ECN"},
    {option_key(IPPROTO_IP, 71), "IP_MTU_DISCOVER"},
    {option_key(IPPROTO_IP, 73), "IP_MTU"},
    {option_key(IPPROTO_IPV6, 41), "MCAST_JOIN_GROUP"},
    {option_key(IPPROTO_IPV6, 50), "IPV6_ECN"},
    {option_key(IPPROTO_IPV6, 71), "IPV6_MTU_DISCOVER"},
    {option_key(IPPROTO_IPV6, 72), "IPV6_MTU"},
    {option_key(RELAN_NSPROTO_IPX, 0x4005), "IPX_RECVHDR"},
    {option_key(RELAN_NSPROTO_IPX, 0x4008), "IPX_GETNETINFO"},
    {option_key(RELAN_NSPROTO_IPX, 0x4009), "IPX_GETNETINFO_NORIP"},
    {option_key(RELAN_NSPROTO_IPX, 0x400B), "IPX_SPXGETCONNECTIONSTATUS"},
    {option_key(RELAN_NSPROTO_IPX, 0x400C), "IPX_ADDRESS_NOTIFY"},
    {option_key(RELAN_NSPROTO_IPX, 0x400E), "IPX_RERIPNETNUMBER"},
});

constexpr auto kIoctlNames = std::to_array<NamedNumber>({
    {0x8004667D, "FIOASYNC"},
    {0x88000001, "SIO_ASSOCIATE_HANDLE"},
    {0x48000003, "SIO_FIND_ROUTE"},
    {0x28000004, "SIO_FLUSH"},
    {0xC8000007, "SIO_GET_QOS"},
    {0x8800000B, "SIO_SET_QOS"},
    {0xC800000D, "SIO_TRANSLATE_HANDLE"},
    {0x88000015, "SIO_ROUTING_INTERFACE_CHANGE"},
    {0x48000018, "SIO_QUERY_TARGET_PNP_HANDLE"},
    {0xC8000019, "SIO_ADDRESS_LIST_SORT"},
    {0xC8000024, "SIO_GET_MULTIPLE_EXTENSION_FUNCTION_POINTER"},
    {0x98000001, "SIO_RCVALL"},
    {0x98000011, "SIO_TCP_INITIAL_RTO"},
    {0xD8000027, "SIO_TCP_INFO"},
    {0x2000747A, "SIO_IDEAL_SEND_BACKLOG_CHANGE"},
});

// By the first field of the GUID.
constexpr auto kExtensionNames =
    std::to_array<NamedNumber>({{0xD9689DA0, "TransmitPackets"}, {0x18C76F85, "WSAPoll"}});

std::string hex_number(uint32_t number) {
  std::array<char, 11> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "0x%X", number));
  return text.data();
}

std::string name_or(std::span<const NamedNumber> names, uint32_t number, const std::string& otherwise) {
  const auto found = std::ranges::find(names, number, &NamedNumber::number);
  return found != names.end() ? found->name : otherwise;
}

}  // namespace

std::string describe_option(int level, int name) {
  const std::string numbers = std::to_string(name) + " of level " + std::to_string(level);
  return "the socket option " + name_or(kOptionNames, option_key(level, name), numbers);
}

std::string describe_ioctl(DWORD command) {
  return "the I/O control " + name_or(kIoctlNames, command, hex_number(command));
}

std::string describe_extension(const GUID& id) {
  return "the extension " +
         name_or(kExtensionNames, id.Data1, "whose GUID starts with " + hex_number(id.Data1));
}

}  // namespace relan::windows::dll
