// Reasons why the WinSock emulation dropped a datagram, a connection or a window message.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::winsock {

enum class Drop : uint8_t {
  kSocketOverflow,  // a socket's buffer was full
  kNoSuchPort,
  kFiltered,         // by connect(), shutdown() or an IPX option
  kNetdrop,          // RELAN_NETDROP is set, which drops incoming unicast datagrams for testing
  kNotCarried,       // an ICMP message other than an echo request
  kBacklogFull,      // a listener had too many connections to accept
  kCloseAbandoned,   // a closed socket's connection was reset with bytes unsent
  kMessageOverflow,  // the queue of window messages was full
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kSocketOverflow: return "socket_overflow";
    case Drop::kNoSuchPort: return "no_such_port";
    case Drop::kFiltered: return "filtered";
    case Drop::kNetdrop: return "netdrop";
    case Drop::kNotCarried: return "not_carried";
    case Drop::kBacklogFull: return "backlog_full";
    case Drop::kCloseAbandoned: return "close_abandoned";
    case Drop::kMessageOverflow: return "message_overflow";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::winsock
