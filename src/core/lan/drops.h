// The reasons for which a LanStack drops a frame, a datagram or a stream.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::lan {

enum class Drop : uint8_t {
  kMalformedFrame,
  kUnknownKind,
  kOtherProtocol,     // not a LAN frame
  kForAnotherMember,  // normal on a relay without unicast
  kAbsentAddress,     // no member has the destination address
  kTooLarge,
  kUnknownStream,
  kTooManyStreams,
  kStreamOverrun,  // the peer sent more than we can buffer
  kLinkBacklog,    // too many bytes already wait to be sent to the relay
  kHelloFlood,     // the peer announced its name too often
  kPeerLacksIp,    // IPv6 or "port unreachable" for a peer without kFullIp
  kIcmpRate,       // too many "port unreachable" for one peer
  kUrgentMark,     // a stream had too many unread urgent bytes, so one became an ordinary byte
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kMalformedFrame: return "malformed_frame";
    case Drop::kUnknownKind: return "unknown_kind";
    case Drop::kOtherProtocol: return "other_protocol";
    case Drop::kForAnotherMember: return "for_another_member";
    case Drop::kAbsentAddress: return "absent_address";
    case Drop::kTooLarge: return "too_large";
    case Drop::kUnknownStream: return "unknown_stream";
    case Drop::kTooManyStreams: return "too_many_streams";
    case Drop::kStreamOverrun: return "stream_overrun";
    case Drop::kLinkBacklog: return "link_backlog";
    case Drop::kHelloFlood: return "hello_flood";
    case Drop::kPeerLacksIp: return "peer_lacks_ip";
    case Drop::kIcmpRate: return "icmp_rate";
    case Drop::kUrgentMark: return "urgent_mark";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::lan
