// Reasons why the launcher drops a packet or a line of output.
#pragma once

#include "core/bytes/counters.h"

namespace relan::launcher {

enum class Drop : uint8_t {
  kAdapterOverflow,  // a packet socket's receive buffer was full
  kAdapterBusy,      // a send to the game's network adapter failed
  kNotCarried,       // IGMP, other IP protocols, malformed packets and the like
  kOutsideLan,       // addressed outside the LAN, and not forwarded to the internet
  kNoSocket,         // no TCP socket could be connected to the game
  kNoticeUnwritten,  // standard error was not being read
  kTraceOverflow,    // the queue of --trace lines was full
  kPcapOverflow,     // the queue of --pcap records was full
  kDnsOverflow,      // too many of the game's DNS queries were unanswered
  kCount,
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "adapter_overflow", "adapter_busy",   "not_carried",   "outside_lan", "no_socket",
      "notice_unwritten", "trace_overflow", "pcap_overflow", "dns_overflow"};
  return kNames[static_cast<size_t>(drop)];
}

using Drops = Counters<Drop>;

// Returns " name=count" for each of `reasons` whose counter is not zero.
template <typename Reason>
std::string summarize(const Counters<Reason>& counters, std::initializer_list<Reason> reasons) {
  Counters<Reason> chosen;
  for (const Reason reason : reasons) chosen.add(reason, counters[reason]);
  return chosen.summary();
}

}  // namespace relan::launcher
