// Why the launcher let go of a packet between the game and the room.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::launcher {

enum class Drop : uint8_t {
  kAdapterOverflow,  // the game sent faster than we read
  kAdapterBusy,      // the game's adapter did not take a packet
  kNotCarried,       // IPv6, IGMP, fragments and the like
  kOutsideLan,
  kNoSocket,
  kNoticeUnwritten,  // standard error was not being read
  kTraceOverflow,
  kPcapOverflow,
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kAdapterOverflow: return "adapter_overflow";
    case Drop::kAdapterBusy: return "adapter_busy";
    case Drop::kNotCarried: return "not_carried";
    case Drop::kOutsideLan: return "outside_lan";
    case Drop::kNoSocket: return "no_socket";
    case Drop::kNoticeUnwritten: return "notice_unwritten";
    case Drop::kTraceOverflow: return "trace_overflow";
    case Drop::kPcapOverflow: return "pcap_overflow";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::launcher
