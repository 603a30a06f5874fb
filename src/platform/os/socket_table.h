// Reads Linux's tables of sockets: /proc/net/tcp, udp, tcp6 and udp6.
#pragma once

#include <string_view>
#include <vector>

#include "core/bytes/ip_endpoint.h"

namespace relan::os {

struct SocketRow {
  static constexpr uint8_t kEstablished = 1;
  static constexpr uint8_t kListening = 10;

  IpEndpoint local;
  IpEndpoint remote;
  uint8_t state = 0;
  uint32_t user = 0;
};

// Skips the heading, and any other line that is no row.
std::vector<SocketRow> parse_socket_table(std::string_view table);

enum class Protocol : uint8_t { kTcp, kUdp };

// Whether the socket at `peer` belongs to the same user as our socket at `own`. Both are on 127.0.0.1.
// Windows has no such table, unlike Wine. There a UDP socket must belong to our logon session, and any TCP
// socket passes, because virus scanners put sockets of their own between a browser and its server.
bool is_own_users_socket(Protocol protocol, uint16_t own, uint16_t peer);

}  // namespace relan::os
