#include "apps/cli/status_drops.h"

#include <fmt/core.h>

#include <array>
#include <boost/json/value.hpp>

#include "core/bytes/text.h"

namespace relan::cli {
namespace {

struct DropCause {
  std::string_view counters;  // separated by commas
  std::string_view thing;
  std::string_view explanation;
};

constexpr auto kDropCauses = std::to_array<DropCause>({
    {"outside_lan", "packet", "that the game sent to addresses outside the room"},
    {"absent_address", "packet", "that the game sent to addresses that no player has"},
    {"datagram_overflow,datagram_stale,link_backlog", "packet", "for which the connection was too slow"},
    {"udp_send_failed,fragment_lost", "packet", "that the network refused or lost in part"},
    {"adapter_overflow,adapter_busy", "packet", "for which this computer was too busy"},
    {"socket_overflow", "packet", "that the game did not read in time"},
    {"too_large", "packet", "above the size limit"},
    {"forged,malformed_frame", "packet", "that arrived damaged"},
    {"no_socket,too_many_streams,stream_overrun,backlog_full", "TCP connection", "above relan's limits"},
});

}  // namespace

std::string describe_drops(const boost::json::object& drops) {
  std::string lines;
  for (const DropCause& cause : kDropCauses) {
    uint64_t count = 0;
    for (const auto& drop : drops) {
      if (list_contains(cause.counters, drop.key())) count += drop.value().to_number<uint64_t>();
    }
    if (count > 0)
      lines += fmt::format("  {} {}{} {}\n", count, cause.thing, count == 1 ? "" : "s", cause.explanation);
  }
  return lines.empty() ? lines : "Not delivered:\n" + lines;
}

}  // namespace relan::cli
