#include "platform/os/socket_table.h"

#include <bit>
#include <fstream>
#include <sstream>

#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "platform/os/socket.h"
#ifdef _WIN32
#include <iphlpapi.h>
#endif

namespace relan::os {
namespace {

std::string_view take_column(std::string_view& line) {
  line = trim(line);
  return take_until(line, ' ');
}

// "ADDRESS:PORT" in hex. The address consists of 32-bit words in the machine's byte order.
std::optional<IpEndpoint> parse_table_endpoint(std::string_view text) {
  const std::string address = to_lower(take_until(text, ':'));
  IpEndpoint endpoint = SocketAddress(Endpoint()).endpoint();  // has the prefix of an IPv4 address
  const MutableBytes words = MutableBytes(endpoint.ip).last(address.size() == 8 ? 4 : 16);
  std::array<uint8_t, 2> port{};
  if (!parse_hex(address, words) || !parse_hex(to_lower(text), port)) return std::nullopt;
  for (size_t at = 0; at < words.size() && std::endian::native == std::endian::little; at += 4)
    std::ranges::reverse(words.subspan(at, 4));
  endpoint.port = Reader(port).u16();
  return endpoint;
}

#ifdef _WIN32
// Wine gives the process 0 for the socket of a Linux program.
bool is_other_sessions_udp_port(uint16_t port) {
  std::vector<DWORD> buffer(kMiB / sizeof(DWORD));
  auto size = static_cast<DWORD>(kMiB);
  DWORD own = 0;
  if (GetExtendedUdpTable(buffer.data(), &size, FALSE, AF_INET, UDP_TABLE_OWNER_PID, 0) != NO_ERROR ||
      ProcessIdToSessionId(GetCurrentProcessId(), &own) == 0)
    return true;
  const auto& table = *reinterpret_cast<const MIB_UDPTABLE_OWNER_PID*>(buffer.data());
  return std::ranges::any_of(std::span(&table.table[0], table.dwNumEntries), [&](const auto& row) {
    DWORD session = 0;
    return ntohs(static_cast<uint16_t>(row.dwLocalPort)) == port && row.dwOwningPid != 0 &&
           (ProcessIdToSessionId(row.dwOwningPid, &session) == 0 || session != own);
  });
}
#endif

}  // namespace

std::vector<SocketRow> parse_socket_table(std::string_view table) {
  std::vector<SocketRow> rows;
  while (!table.empty()) {
    std::string_view line = take_until(table, '\n');
    std::array<std::string_view, 8> columns;
    for (std::string_view& column : columns) column = take_column(line);
    const auto local = parse_table_endpoint(columns[1]);
    const auto remote = parse_table_endpoint(columns[2]);
    const auto user = parse_decimal(columns[7], UINT32_MAX);
    std::array<uint8_t, 1> state{};
    if (local && remote && user && parse_hex(to_lower(columns[3]), state))
      rows.push_back({*local, *remote, state[0], static_cast<uint32_t>(*user)});
  }
  return rows;
}

bool is_own_users_socket(Protocol protocol, uint16_t own, uint16_t peer) {
  const bool is_tcp = protocol == Protocol::kTcp;
#ifdef _WIN32
  const std::ifstream file(is_tcp ? R"(\\?\unix\proc\net\tcp)" : R"(\\?\unix\proc\net\udp)",
                           std::ios::binary);
  if (!is_tcp && is_other_sessions_udp_port(peer)) return false;
  if (!file) return true;
#else
  const std::ifstream file(is_tcp ? "/proc/self/net/tcp" : "/proc/self/net/udp");
#endif
  std::ostringstream table;
  table << file.rdbuf();
  const std::vector<SocketRow> rows = parse_socket_table(table.view());
  // A TCP socket that is closing no longer shows its user.
  const auto user_of = [&](uint16_t port, uint16_t other) -> std::optional<uint32_t> {
    for (const SocketRow& row : rows) {
      if (row.local.port != port) continue;
      const bool is_local = row.local.ipv4() == kLoopback;
      const bool is_connected = row.state == SocketRow::kEstablished && row.remote.ipv4() == kLoopback;
      if (is_tcp ? is_local && is_connected && row.remote.port == other
                 : is_local || row.local.is_unspecified())
        return row.user;
    }
    return std::nullopt;
  };
  const auto user = user_of(own, peer);
  return user && user == user_of(peer, own);
}

}  // namespace relan::os
